#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/node/result_feed.h"

namespace weir {

// A feed as server-sent events, for Answer::more. It starts with the rows that are still kept, or
// after the one that `last_event_id` names.
std::function<bool(std::string&)> stream_events(std::shared_ptr<ResultFeed> feed,
                                                const std::string& last_event_id);

}  // namespace weir
