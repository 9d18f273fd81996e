#include "server/event_stream.h"

#include <fmt/core.h>

#include "data/parse_value.h"
#include "formats/result_format.h"
#include "server/reports.h"

namespace weir {
namespace {

class EventStream {
 public:
  EventStream(std::shared_ptr<ResultFeed> feed, const std::string& last_event_id)
      : feed_(std::move(feed)),
        encoder_(make_result_encoder(ResultFormat::JsonLines, feed_->schema(), feed_->updates())) {
    const int64_t last = parse_integer(last_event_id).value_or(-1);
    next_ = last >= 0 && static_cast<uint64_t>(last) < feed_->end() ? last + 1 : feed_->oldest();
  }

  bool operator()(std::string& out) {
    constexpr int64_t kLongestSilenceMs = 1'000;
    if (!std::exchange(has_begun_, true)) return begin(out);
    const std::optional<ResultFeed::Rows> rows = feed_->read(next_, kLongestSilenceMs);
    if (!rows) {
      out += fmt::format("event: end\ndata: {{\"reason\":\"{}\"}}\n\n", feed_->reason());
      return false;
    }
    if (rows->first > next_)
      out += fmt::format("event: gap\ndata: {{\"rows\":{}}}\n\n", rows->first - next_);
    // Only a write tells that the reader has gone.
    if (rows->batch.rows == 0) out += ":\n\n";
    std::string lines;
    if (rows->batch.rows > 0) encoder_->encode(rows->batch, lines);
    next_ = rows->first;
    for (size_t start = 0, end = 0; start < lines.size(); start = end + 1) {
      end = lines.find('\n', start);
      out += fmt::format("id: {}\ndata: {}\n\n", next_++,
                         std::string_view(lines).substr(start, end - start));
    }
    return true;
  }

 private:
  bool begin(std::string& out) const {
    Json head = {{"columns", Json::array()}, {"updates", feed_->updates()}};
    for (const Field& field : feed_->schema())
      head["columns"].push_back({{"name", field.name}, {"type", field.type.to_string()}});
    out += fmt::format("event: columns\ndata: {}\n\n",
                       head.dump(-1, ' ', false, Json::error_handler_t::replace));
    return true;
  }

  std::shared_ptr<ResultFeed> feed_;
  std::shared_ptr<Encoder> encoder_;
  uint64_t next_;
  bool has_begun_ = false;
};

}  // namespace

std::function<bool(std::string&)> stream_events(std::shared_ptr<ResultFeed> feed,
                                                const std::string& last_event_id) {
  return EventStream(std::move(feed), last_event_id);
}

}  // namespace weir
