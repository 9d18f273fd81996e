#pragma once

#include <string>

#include "connectors/kafka/client.h"

// What a producer's errors mean to the user.
namespace weir {

// Whether the same records would fail again, from a new producer.
bool is_lasting(rd_kafka_resp_err_t code);
// Whether that is for what they hold.
bool refuses_records(rd_kafka_resp_err_t code);
std::string producer_hint(rd_kafka_resp_err_t code, bool is_transactional);

}  // namespace weir
