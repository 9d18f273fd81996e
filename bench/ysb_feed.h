#pragma once

#include <map>
#include <stop_token>
#include <string>

#include "bench/kafka_topic.h"
#include "bench/ysb_data.h"

namespace weir::bench::ysb {

// Sends what is due each millisecond to the topic's one partition, until it is told to stop.
void feed(KafkaTopic& topic, const Load& load, const std::stop_token& stop);

// What the windowed query prints for the events of that long, each with the end of its window.
std::map<std::string, int64_t> windowed_rows(const Load& load, int64_t elapsed_ms);

}  // namespace weir::bench::ysb
