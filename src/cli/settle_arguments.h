#pragma once

#include <optional>
#include <string>

#include "cli/arguments.h"

namespace weir {

// Values are taken as text, so that all errors are in our own words.
struct Words {
  std::optional<std::string> sql;
  std::optional<std::string> threads;
  std::optional<std::string> batch_rows;
  std::optional<std::string> memory;
  std::optional<std::string> data_path;
  std::optional<std::string> checkpoint_every;
  std::optional<std::string> checkpoint;
  std::optional<std::string> latency;
  std::optional<std::string> quota;
  std::optional<std::string> zookeeper_timeout;
  std::optional<std::string> link_tls;
  std::optional<std::string> nodes;
  std::optional<std::string> rate;
  std::optional<std::string> sample;
  std::optional<std::string> link_delay;
  std::optional<std::string> link_speed;
  std::string format = "table";
};

// Reads the words into the arguments, and checks that those go together. Throws SqlError.
void settle_arguments(Arguments& arguments, const Words& words, bool has_app);

}  // namespace weir
