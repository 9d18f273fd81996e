#pragma once

namespace weir::bench {

// What makes Flink's Kafka client read as Weir's does. It follows a table's other options.
constexpr const char* kFlinkKafkaOptions =
    ", 'properties.isolation.level' = 'read_committed', 'properties.check.crcs' = 'false', "
    "'properties.fetch.min.bytes' = '1000000', 'properties.fetch.max.wait.ms' = '5', "
    "'properties.max.poll.records' = '10000', 'properties.enable.metrics.push' = 'false'";

}  // namespace weir::bench
