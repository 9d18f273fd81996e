#pragma once

#include <functional>
#include <memory>
#include <string>

#include "engine/monitor/result_feed.h"

namespace weir {

// A feed as server-sent events, for Answer::more. It starts with the rows that are still kept, or
// after the one that `last_event_id` names. With `most_rows`, it looks twice a second and skips all
// but that many of the newest.
std::function<bool(std::string&)> stream_events(std::shared_ptr<ResultFeed> feed,
                                                const std::string& last_event_id,
                                                std::optional<uint64_t> most_rows);

}  // namespace weir
