#include "server/event_stream.h"

#include <thread>

#include <fmt/core.h>

#include "data/parse_value.h"
#include "formats/result_format.h"
#include "server/reports.h"

namespace weir {
namespace {

class EventStream {
 public:
  EventStream(std::shared_ptr<ResultFeed> feed, const std::string& last_event_id,
              std::optional<uint64_t> most_rows)
      : feed_(std::move(feed)),
        most_rows_(most_rows),
        encoder_(make_result_encoder(ResultFormat::JsonLines, feed_->schema(), feed_->updates())) {
    const int64_t last = parse_integer(last_event_id).value_or(-1);
    next_ = last >= 0 && static_cast<uint64_t>(last) < feed_->end() ? last + 1 : feed_->oldest();
  }

  bool operator()(std::string& out) {
    constexpr int64_t kLongestSilenceMs = 1'000;
    if (!std::exchange(has_begun_, true)) return begin(out);
    uint64_t from = next_;
    if (most_rows_ && next_ >= look_end_) {
      if (look_end_ > 0) std::this_thread::sleep_for(std::chrono::milliseconds(500));
      look_end_ = std::max<uint64_t>(feed_->end(), 1);
      from = std::max(next_, look_end_ - std::min(look_end_, *most_rows_));
    }
    std::optional<ResultFeed::Rows> rows = feed_->read(from, kLongestSilenceMs);
    if (rows && most_rows_ && rows->batch.rows > *most_rows_)
      rows->batch = rows->batch.slice(0, *most_rows_);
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
    out += fmt::format("event: columns\ndata: {}\n\n",
                       columns_of(*feed_).dump(-1, ' ', false, Json::error_handler_t::replace));
    return true;
  }

  std::shared_ptr<ResultFeed> feed_;
  std::optional<uint64_t> most_rows_;
  std::shared_ptr<Encoder> encoder_;
  uint64_t look_end_ = 0;  // How far the feed went at the last look.
  uint64_t next_;
  bool has_begun_ = false;
};

}  // namespace

std::function<bool(std::string&)> stream_events(std::shared_ptr<ResultFeed> feed,
                                                const std::string& last_event_id,
                                                std::optional<uint64_t> most_rows) {
  return EventStream(std::move(feed), last_event_id, most_rows);
}

}  // namespace weir
