#pragma once

#include <memory>

#include "connectors/kafka/client.h"
#include "connectors/kafka/direct_fetch.h"

namespace weir {

// With the client's settings. Null if they, or the query, need what only the client does: TLS, a
// login, checksums, a nearby replica, a log, or leaders' epochs.
std::unique_ptr<DirectFetch> make_direct_fetch(const KafkaClient& client, RecordNeeds needs,
                                               DirectFetch::Listener& listener);

}  // namespace weir
