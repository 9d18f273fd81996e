#pragma once

#include <string>

#include <librdkafka/rdkafka.h>

#include "connectors/kafka/records.h"

namespace weir {

// One of librdkafka's messages. Its headers are written into `headers`, unless that is null.
RecordView view_of(const rd_kafka_message_t& message, std::string* headers);

}  // namespace weir
