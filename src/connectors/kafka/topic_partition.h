#pragma once

#include <cstdint>
#include <string>

#include <fmt/core.h>

#include "base/hash.h"
#include "connectors/kafka/kafka_table.h"
#include "data/parse_value.h"

namespace weir {

struct TopicPartition {
  TopicName topic;
  int32_t number = 0;

  std::string shown() const { return fmt::format("partition {} of topic {}", number, topic.shown); }
  // For checkpoints, which may not hold a name that came from the environment.
  std::string key() const { return fmt::format("{:016x}-{}", stable_hash(topic.name), number); }
  // By which those with that key are dealt to readers: in turn within a topic.
  static uint64_t ordinal_of(std::string_view key) {
    const size_t dash = key.find('-');
    return stable_hash(key.substr(0, dash)) / 2 + parse_integer(key.substr(dash + 1)).value_or(0);
  }
};

}  // namespace weir
