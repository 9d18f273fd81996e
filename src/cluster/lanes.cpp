#include "cluster/lanes.h"

#include <algorithm>
#include <utility>

#include "cluster/element_wire.h"

namespace weir {
namespace {

// So that markers count too.
constexpr int64_t kLetterBytes = 256;
// How many times its credit a sender may run ahead of a reader that is moving.
constexpr int64_t kMovingAllowance = 16;

}  // namespace

class Credit {
 public:
  explicit Credit(const LaneEnd& end) : life_(end.life), sender_(end.task) {}

  // It asks to be woken before its last look, so one of the two sides sees the other.
  bool is_below(int64_t bytes) {
    if (on_way_ < bytes || is_closed) return true;
    is_awaited_ = true;
    return on_way_ < bytes || is_closed;
  }
  void spend(int64_t bytes) { on_way_ += bytes; }
  // It is paid off by half of what comes back.
  void lend(int64_t bytes) { on_way_ -= bytes - lent_.exchange(bytes); }

  void repay(int64_t bytes, bool closes) {
    int64_t lent = lent_;
    while (lent > 0 && !lent_.compare_exchange_weak(lent, lent - std::min(lent, bytes / 2))) {
    }
    on_way_ -= bytes - std::min(lent, bytes / 2);
    if (closes) is_closed = true;
    if (is_awaited_.exchange(false) || closes) life_->wake(sender_);
  }

  std::atomic<bool> is_closed = false;

 private:
  std::shared_ptr<Lifeline> life_;
  Runnable& sender_;
  std::atomic<int64_t> on_way_ = 0;
  std::atomic<int64_t> lent_ = 0;
  std::atomic<bool> is_awaited_ = false;
};

// What has come for one lane. It is there before the reader is.
class Mailbox {
 public:
  struct Letter {
    Element element;
    std::string bytes;  // In its place, if it comes from another node.
    int64_t cost = 0;
    int64_t next_leg = 0;
    int64_t sent_ns = 0;
    int64_t place = 0;  // Among those that its sender has sent on that leg.
    bool follows_gap = false;
  };

  struct Sender {
    void repay(int64_t bytes, bool closes) const {
      if (local) return local->repay(bytes, closes);
      std::string message(1, static_cast<char>(WireKind::Credit));
      for (const int64_t number : {token, bytes, int64_t{closes}}) put_number(message, number);
      connection->send(message);
    }

    const std::shared_ptr<Credit>& local;
    const ConnectionPtr& connection;
    int64_t token;
  };

  void bind(const LaneEnd& end, int64_t leg) {
    const std::lock_guard lock(mutex_);
    life_ = end.life;
    reader_ = &end.task;
    leg_ = leg;
    owed_ = 0;
    for (; !legs_.empty() && legs_.begin()->first < leg; legs_.erase(legs_.begin()))
      waiting_ -= legs_.begin()->second.letters.size();
  }

  void put(int64_t number, Letter letter, const Sender& sender) {
    const std::lock_guard lock(mutex_);
    if (is_closed_) return sender.repay(0, true);
    Leg& leg = legs_[number];
    if (leg.token != sender.token || leg.connection != sender.connection) {
      leg.local = sender.local;
      leg.connection = sender.connection;
      leg.token = sender.token;
    }
    if (sender.connection)
      letter.follows_gap = letter.place != leg.counts[{sender.connection.get(), sender.token}]++;
    leg.letters.push_back(std::move(letter));
    ++waiting_;
    if (life_ && number == leg_ && leg.letters.size() == 1) life_->wake(*reader_);
  }

  std::optional<Letter> take(int64_t most_owed) {
    if (waiting_ == 0) return std::nullopt;
    const std::lock_guard lock(mutex_);
    const auto found = legs_.find(leg_);
    if (found == legs_.end() || found->second.letters.empty()) return std::nullopt;
    Leg& leg = found->second;
    Letter letter = std::move(leg.letters.front());
    leg.letters.pop_front();
    --waiting_;
    owed_ += letter.cost;
    if (owed_ >= most_owed || letter.next_leg != 0)
      leg.sender().repay(std::exchange(owed_, 0), false);
    if (letter.next_leg == 0) return letter;
    leg_ = letter.next_leg;
    waiting_ -= leg.letters.size();
    legs_.erase(found);
    return letter;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    for (const auto& [number, leg] : std::exchange(legs_, {})) leg.sender().repay(0, true);
    waiting_ = 0;
  }

 private:
  struct Leg {
    Sender sender() const { return {local, connection, token}; }

    std::deque<Letter> letters;
    std::shared_ptr<Credit> local;
    ConnectionPtr connection;
    int64_t token = 0;
    // A sender that has ended and moved has two tokens.
    std::map<std::pair<const Connection*, int64_t>, int64_t> counts;
  };

  std::mutex mutex_;
  std::map<int64_t, Leg> legs_;
  std::atomic<size_t> waiting_ = 0;
  std::shared_ptr<Lifeline> life_;
  Runnable* reader_ = nullptr;
  int64_t leg_ = 0;
  int64_t owed_ = 0;
  bool is_closed_ = false;
};

namespace {

class LaneReader final : public Input {
 public:
  LaneReader(LaneEnd end, std::shared_ptr<Mailbox> mailbox, int64_t most_owed)
      : end_(std::move(end)), mailbox_(std::move(mailbox)), most_owed_(most_owed) {}

  std::optional<Element> poll() override {
    if (is_closed_) return Element::end();
    std::optional<Mailbox::Letter> letter = mailbox_->take(most_owed_);
    if (!letter) return std::nullopt;
    if (letter->follows_gap) throw LostStream("a message from another node did not arrive");
    Element& element = letter->element;
    if (ByteReader in(letter->bytes); !in.done()) element = read_element(in, letter->sent_ns);
    // A sender that has moved may start lower.
    if (element.is(Element::Kind::Watermark))
      element.value = watermark_ = std::max(watermark_, element.value);
    return std::move(element);
  }

  void close() override {
    if (!std::exchange(is_closed_, true) && end_.is_sound()) mailbox_->close();
  }

 private:
  LaneEnd end_;
  std::shared_ptr<Mailbox> mailbox_;
  int64_t most_owed_;
  Timestamp watermark_ = kNoWatermark;
  bool is_closed_ = false;
};

int64_t bounded(size_t limit_bytes) {
  return static_cast<int64_t>(std::min<size_t>(limit_bytes, INT64_MAX / (2 * kMovingAllowance)));
}

}  // namespace

void Lifeline::wake(Runnable& task) {
  const std::lock_guard lock(mutex_);
  if (!is_cut_) task.wake();
}

void Lifeline::cut() {
  const std::lock_guard lock(mutex_);
  is_cut_ = true;
}

void Switchboard::open(RunKey run) {
  const std::lock_guard lock(mutex_);
  runs_.try_emplace(run);
}

void Switchboard::close(RunKey run) {
  const std::lock_guard lock(mutex_);
  runs_.erase(run);
}

std::shared_ptr<Mailbox> Switchboard::mailbox(RunKey run, int64_t channel) {
  const std::lock_guard lock(mutex_);
  const auto found = runs_.find(run);
  if (found == runs_.end()) return nullptr;
  std::shared_ptr<Mailbox>& mailbox = found->second[channel];
  if (!mailbox) mailbox = std::make_shared<Mailbox>();
  return mailbox;
}

void Switchboard::carry(const ConnectionPtr& from, std::string_view message, int64_t delay_ns) {
  ByteReader in(message);
  const WireKind kind{in.byte()};
  const int64_t token = in.number();
  if (kind == WireKind::Credit) {
    const int64_t bytes = in.number();
    const std::lock_guard lock(mutex_);
    const auto credit = credits_.find(token);
    if (credit != credits_.end()) credit->second->repay(bytes, in.number() != 0);
    return;
  }
  const LaneName name{{in.number(), in.number()}, in.number(), in.number()};
  const int64_t next_leg = in.number();
  const int64_t place = in.number();
  if (const std::shared_ptr<Mailbox> box = mailbox(name.run, name.channel)) {
    box->put(name.leg,
             {{},
              std::string(in.raw(in.remaining())),
              std::ssize(message) + kLetterBytes,
              next_leg,
              clock_.steady_ns() - delay_ns,
              place},
             {nullptr, from, token});
  }
}

std::shared_ptr<Input> Switchboard::make_reader(LaneEnd end, const LaneName& name,
                                                size_t limit_bytes) {
  std::shared_ptr<Mailbox> box = mailbox(name.run, name.channel);
  if (!box) box = std::make_shared<Mailbox>();
  box->bind(end, name.leg);
  return std::make_shared<LaneReader>(std::move(end), std::move(box), bounded(limit_bytes) / 4);
}

LaneWriter::LaneWriter(Switchboard& switchboard, LaneEnd end, const LaneName& name, Way way,
                       size_t limit_bytes)
    : switchboard_(switchboard),
      end_(std::move(end)),
      limit_bytes_(bounded(limit_bytes)),
      credit_(std::make_shared<Credit>(end_)),
      name_(name) {
  take_way(std::move(way));
  const std::lock_guard lock(switchboard_.mutex_);
  switchboard_.credits_[token_ = ++switchboard_.tokens_] = credit_;
}

LaneWriter::~LaneWriter() {
  const std::lock_guard lock(switchboard_.mutex_);
  switchboard_.credits_.erase(token_);
}

bool LaneWriter::has_credit() { return credit_->is_below(limit_bytes_); }
bool LaneWriter::is_far_overdrawn() { return !credit_->is_below(2 * limit_bytes_); }
bool LaneWriter::is_closed() const { return credit_->is_closed; }

void LaneWriter::send(Element element) {
  if (element.is(Element::Kind::Barrier)) return send_barrier(element.value, element.value);
  const bool is_end = element.is(Element::Kind::End);
  if (is_end && !end_.is_sound()) return;
  const std::lock_guard lock(mutex_);
  if (element.is(Element::Kind::Watermark)) watermark_ = element.value;
  if (!is_end && !element.is(Element::Kind::Rows)) is_idle_ = element.is(Element::Kind::Idle);
  transmit(std::move(element));
  has_ended_ |= is_end;
  if (is_end && next_ && is_next_confirmed_) turn();
}

void LaneWriter::send_barrier(int64_t number, int64_t value) {
  const std::lock_guard lock(mutex_);
  transmit(Element::barrier(value), number);
  name_.leg = number;
  sent_on_leg_ = 0;
  has_halted_ |= end_.control.halts_at(number);
  if (next_) turn();
}

void LaneWriter::redirect(int64_t barrier, Way way) {
  const std::lock_guard lock(mutex_);
  if (way.node == way_.node) return;
  next_.emplace(barrier, std::move(way));
  is_next_confirmed_ = false;
}

void LaneWriter::confirm_way() {
  const std::lock_guard lock(mutex_);
  is_next_confirmed_ = true;
  if (next_ && has_ended_) turn();
}

void LaneWriter::take_way(Way way) {
  way_ = std::move(way);
  mailbox_ = way_.is_local ? switchboard_.mailbox(name_.run, name_.channel) : nullptr;
}

void LaneWriter::turn() {
  auto [leg, way] = *std::exchange(next_, std::nullopt);
  name_.leg = leg;
  sent_on_leg_ = 0;
  take_way(std::move(way));
  credit_->lend(kMovingAllowance * limit_bytes_);
  if (watermark_ != kNoWatermark) transmit(Element::watermark(watermark_));
  if (is_idle_) transmit(Element::idle());
  if (has_ended_) transmit(Element::end());
}

void LaneWriter::transmit(Element element, int64_t next_leg) {
  if (has_halted_ || is_closed() || end_.life->is_cut()) return;
  if (!way_.connection) {
    const int64_t cost = static_cast<int64_t>(element.bytes()) + kLetterBytes;
    credit_->spend(cost);
    if (mailbox_)
      mailbox_->put(name_.leg, {std::move(element), {}, cost, next_leg},
                    {credit_, nullptr, token_});
    return;
  }
  frame_.assign(1, static_cast<char>(WireKind::Lane));
  for (const int64_t number : {token_, name_.run.serial, name_.run.generation, name_.channel,
                               name_.leg, next_leg, sent_on_leg_++})
    put_number(frame_, number);
  put_element(frame_, element, switchboard_.clock_.steady_ns());
  credit_->spend(std::ssize(frame_) + kLetterBytes);
  way_.connection->send(frame_);
  if (std::ssize(frame_) > limit_bytes_) frame_ = {};
}

}  // namespace weir
