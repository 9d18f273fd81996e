#include "connectors/app/adapter_input.h"

#include <algorithm>
#include <deque>

#include "base/error.h"
#include "runtime/pending.h"
#include "runtime/source.h"

namespace weir {
namespace {

// A quiet source is asked again after the first of these, and then ever less often.
constexpr int64_t kShortestRestNs = 100'000;
constexpr int64_t kLongestRestNs = 5 * kNanosPerMilli;
// A turn on the worker makes about a parcel. One on another thread must be worth the hand-over.
constexpr size_t kShortTurnBytes = 16 << 10;
constexpr size_t kLongTurnBytes = 256 << 10;
constexpr int64_t kLongTurnNs = kNanosPerMilli;

// What the adapter has done in one go.
struct Turn {
  std::deque<Element> elements;
  FrozenState frozen;  // If the last element is a Barrier or End.
  bool is_quiet = false;
};

// Does the adapter's turns, on whichever thread.
class Reader final : public AdapterContext {
 public:
  explicit Reader(AdapterRequest request)
      : AdapterContext(request.outbox->outputs()),
        request_(std::move(request)),
        adapter_(*request_.adapter),
        outbox_(*request_.outbox) {}

  Time now() const override { return Time(Duration(request_.task.scheduler().clock().now())); }

  void advance(Time time) override {
    const Timestamp watermark = std::min(time.time_since_epoch().count(), kLatestTimestamp);
    adapter_.watermark = std::max(adapter_.watermark, watermark);
    if (request_.exact_watermarks) send_watermark();
  }

  Turn read(size_t most_calls) {
    const detail::EndpointHooks& hooks = adapter_.node().endpoint;
    const size_t most_bytes = hooks.never_blocks ? kShortTurnBytes : kLongTurnBytes;
    const Clock& clock = request_.task.scheduler().clock();
    const int64_t end_ns = clock.steady_ns() + kLongTurnNs;
    Flow flow = adapter_.has_ended ? Flow::End : Flow::More;
    try {
      adapter_.use([&](void* instance) {
        for (size_t calls = 0; flow == Flow::More && calls < most_calls &&
                               outbox_.bytes() + taken_bytes_ < most_bytes;
             ++calls) {
          flow = hooks.read(instance, *this);
          if (!hooks.never_blocks && clock.steady_ns() > end_ns) break;
        }
      });
      if (flow == Flow::End) adapter_.end();
    } catch (const Error&) {
      // The events before the fault still reach their sinks.
      request_.control.fail(std::current_exception());
    }
    if (flow == Flow::End) adapter_.watermark = kEndOfTime;
    send_watermark();
    take_parcels();
    for (const detail::OpenOutput& output : outbox_.outputs())
      request_.meter.rows_in.add(std::exchange(output.emitted, 0));
    turn_.is_quiet = flow == Flow::Wait && turn_.elements.empty();
    taken_bytes_ = 0;
    return flow == Flow::End ? mark(Element::end()) : std::exchange(turn_, {});
  }

  Turn mark(Element marker) {
    try {
      if (request_.is_checkpointed && !request_.control.failure()) turn_.frozen = adapter_.freeze();
    } catch (const Error&) {
      request_.control.fail(std::current_exception());
      marker = Element::end();
    }
    turn_.elements.push_back(std::move(marker));
    return std::exchange(turn_, {});
  }

 private:
  [[noreturn]] void fail_on_output(std::string_view type, std::string_view name) const override {
    EventOutbox::fail_on_output(type, name);
  }

  void take_parcels() {
    outbox_.seal();
    while (std::optional<Element> parcel = outbox_.take()) {
      taken_bytes_ += parcel->events.size();
      turn_.elements.push_back(std::move(*parcel));
    }
  }

  void send_watermark() {
    if (adapter_.watermark == sent_watermark_) return;
    take_parcels();
    sent_watermark_ = adapter_.watermark;
    // As a watermark, that would fire all timers once the other inputs have ended.
    if (sent_watermark_ == kLatestTimestamp) return turn_.elements.push_back(Element::idle());
    turn_.elements.push_back(Element::watermark(sent_watermark_));
    if (sent_watermark_ < kLatestTimestamp) request_.meter.watermark = sent_watermark_;
  }

  AdapterRequest request_;
  Endpoint& adapter_;
  EventOutbox& outbox_;
  Turn turn_;
  size_t taken_bytes_ = 0;
  Timestamp sent_watermark_ = kNoWatermark;
};

class AdapterInput final : public Input {
 public:
  explicit AdapterInput(AdapterRequest request)
      : request_(request), reader_(std::make_shared<Reader>(std::move(request))) {}

  std::optional<Element> poll() override {
    if (turn_.elements.empty()) next_turn();
    if (turn_.elements.empty()) return std::nullopt;
    Element element = std::move(turn_.elements.front());
    turn_.elements.pop_front();
    request_.meter.rows_out.add(element.batch.rows);
    return element;
  }

  void close() override { is_closed_ = true; }
  FrozenState freeze() const override { return turn_.frozen; }

 private:
  void next_turn() {
    if (!running_) start_turn();
    if (!running_ || !running_->ready()) return;
    accept(std::exchange(running_, std::nullopt)->take());
    // It reads on while this is sent.
    if (turn_.elements.empty() || !turn_.elements.back().is(Element::Kind::End)) start_turn();
  }

  void accept(Turn turn) {
    turn_ = std::move(turn);
    rest_ns_ = turn_.is_quiet ? std::clamp(2 * rest_ns_, kShortestRestNs, kLongestRestNs) : 0;
    if (turn_.is_quiet) due_ns_ = now_ns() + rest_ns_;
  }

  void start_turn() {
    const int64_t barrier = request_.control.requested_barrier();
    if (barrier != barrier_) return mark(Element::barrier(barrier_ = barrier));
    if (is_closed_ || request_.control.stopping()) return mark(Element::end());
    if (rest_ns_ > 0 && now_ns() < due_ns_) return request_.task.wake_at(due_ns_);
    const size_t calls = calls_due();
    if (calls == 0) return request_.task.wake_at(now_ns() + kReplayPauseNs);
    if (!request_.adapter->node().endpoint.never_blocks || !has_started_) {
      return run_blocking([calls](Reader& reader) { return reader.read(calls); });
    }
    if (!turn_.elements.empty()) return;
    const std::unique_lock lock(request_.adapter->mutex, std::try_to_lock);
    if (!lock) return request_.task.wake_at(now_ns() + kShortestRestNs);
    const MeteredWork work(request_.meter);
    accept(reader_->read(calls));
    if (turn_.elements.empty()) request_.task.wake();
  }

  // A call may give several events, so what was given decides.
  size_t calls_due() {
    const auto given = static_cast<double>(request_.meter.rows_in.get());
    if (!request_.events_per_second) return request_.batch_rows;
    if (given == 0) {
      start_ns_ = now_ns();
      return 1;
    }
    const double seconds = static_cast<double>(now_ns() - start_ns_) / 1e9;
    const double due = seconds * *request_.events_per_second - given;
    const double least = *request_.events_per_second * kReplayPauseNs / 2e9;
    return due < least ? 0 : static_cast<size_t>(std::min<double>(due + 1, request_.batch_rows));
  }

  void mark(const Element& marker) {
    run_blocking([marker](Reader& reader) { return reader.mark(marker); });
  }

  // Hooks other than read() may always block.
  template <typename Work>
  void run_blocking(const Work& work) {
    has_started_ = true;
    running_ = Pending<Turn>::blocking(request_.task, [work, reader = reader_, request = request_] {
      const std::lock_guard lock(request.adapter->mutex);
      const MeteredIo cost(request.meter);
      return work(*reader);
    });
  }

  int64_t now_ns() const { return request_.task.scheduler().clock().steady_ns(); }

  AdapterRequest request_;
  std::shared_ptr<Reader> reader_;
  std::optional<Pending<Turn>> running_;
  Turn turn_;  // What is left of it.
  int64_t barrier_ = 0;
  int64_t rest_ns_ = 0;
  int64_t due_ns_ = 0;
  int64_t start_ns_ = 0;
  bool has_started_ = false;
  bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<Input> make_adapter_input(AdapterRequest request) {
  return std::make_unique<AdapterInput>(std::move(request));
}

}  // namespace weir
