#include "connectors/kafka/sink_committer.h"

#include <map>

#include <gmock/gmock.h>

#include "base/hash.h"
#include "base/memory_storage.h"
#include "connectors/kafka/sink_records.h"

namespace weir {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

struct Killed {};

// What a broker keeps, with faults that strike before or after a call takes effect.
struct Broker {
  struct Id {
    int generation = 0;
    std::optional<Marker> marker;
    std::optional<Marker> former_marker;
  };

  void maybe_fail() {
    if (fault_one_in == 0 || !random.one_in(fault_one_in)) return;
    if (random.one_in(4)) throw Unavailable("away");
    throw Killed();
  }

  std::map<uint64_t, Id> ids;  // By lineage.
  std::vector<std::string> visible;
  int transactions = 0;
  Random random{0};
  uint64_t fault_one_in = 0;
};

class FakeTransactions final : public Transactions {
 public:
  FakeTransactions(Broker& broker, uint64_t lineage) : broker_(broker), id_(broker.ids[lineage]) {}

  std::optional<Marker> peek() override {
    broker_.maybe_fail();
    const bool lags = broker_.fault_one_in != 0 && broker_.random.one_in(2);
    return lags ? id_.former_marker : id_.marker;
  }
  std::optional<Marker> fence() override {
    generation_ = ++id_.generation;
    broker_.maybe_fail();
    return id_.marker;
  }
  void commit(std::span<const std::string_view> packs, const Marker& marker) override {
    broker_.maybe_fail();
    if (generation_ != id_.generation) throw Unavailable("fenced");
    broker_.visible.insert(broker_.visible.end(), packs.begin(), packs.end());
    id_.former_marker = std::exchange(id_.marker, marker);
    ++broker_.transactions;
    broker_.maybe_fail();
  }
  std::string name() const override { return "group"; }

 private:
  Broker& broker_;
  Broker::Id& id_;
  int generation_ = -1;
};

struct Checkpoint {
  uint64_t lineage = 0;
  int64_t number = 0;
  StateImage prepared;
};

class KafkaCommitterTest : public testing::Test {
 protected:
  static constexpr uint64_t kLineage = 7;

  KafkaCommitter::Settings settings(uint64_t lineage = kLineage) {
    return {"t", lineage, ++runs_, MarkerPlace{"weir", "topic", lineage}, OnMissingMarker::Fail};
  }

  std::unique_ptr<KafkaCommitter> start(KafkaCommitter::Settings settings,
                                        const Checkpoint* from = nullptr) {
    auto committer = std::make_unique<KafkaCommitter>(
        std::move(settings),
        [&](const MarkerPlace& place) {
          return std::make_unique<FakeTransactions>(broker_, place.lineage);
        },
        std::make_shared<Outage>("Kafka", environment_, control_, clock_), clock_);
    if (!from) {
      committer->recover(nullptr);
      return committer;
    }
    const Committer::Saved saved{from->lineage, from->number, from->prepared};
    committer->recover(&saved);
    return committer;
  }

  // Each pack comes from an instance of its own.
  static Checkpoint store(const KafkaCommitter& committer, int64_t number,
                          const std::vector<std::string>& packs) {
    Checkpoint checkpoint{kLineage, number, {}};
    for (const std::string& pack : packs) {
      checkpoint.prepared.add_instance(
          {capture([&](StateWriter& out) { KafkaCommitter::stage(&committer, {&pack, 1}, out); })});
    }
    return checkpoint;
  }

  static Checkpoint commit(KafkaCommitter& committer, int64_t number,
                           const std::vector<std::string>& packs) {
    Checkpoint checkpoint = store(committer, number, packs);
    committer.commit(number, checkpoint.prepared);
    return checkpoint;
  }

  Broker broker_;
  ManualClock clock_;

 private:
  MemoryStorage storage_;
  std::unique_ptr<WritableFile> output_ = storage_.create("output");
  RunEnvironment environment_{storage_, *output_, [](const std::string&) {}};
  RunControl control_;
  uint64_t runs_ = 0;
};

TEST_F(KafkaCommitterTest, DeliversOnceThroughKillsAndUnknownResults) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    broker_ = {.ids = {}, .visible = {}, .random = Random(seed), .fault_one_in = 5};
    std::optional<Checkpoint> newest;
    std::vector<std::string> stored;
    for (bool is_done = false; !is_done;) {
      try {
        const auto committer = start(settings(), newest ? &*newest : nullptr);
        while (stored.size() < 20) {
          std::vector<std::string> packs(broker_.random.below(3));
          for (std::string& pack : packs) pack = stored.emplace_back(std::to_string(stored.size()));
          newest = store(*committer, newest ? newest->number + 1 : 1, packs);
          committer->commit(newest->number, newest->prepared);
        }
        is_done = true;
      } catch (const Killed&) {
        continue;
      }
    }
    ASSERT_EQ(broker_.visible, stored) << "seed " << seed;
  }
}

TEST_F(KafkaCommitterTest, RefreshesTheMarkerOfAnIdleSinkSeldom) {
  const auto committer = start(settings());
  commit(*committer, 1, {"a"});
  const int before = broker_.transactions;
  for (int64_t second = 2; second <= 3'601; ++second) {
    clock_.advance_ns(1'000 * kNanosPerMilli);
    commit(*committer, second, {});
  }
  EXPECT_EQ(broker_.transactions - before, 12);
  EXPECT_EQ(broker_.ids[kLineage].marker->checkpoint, 1);
}

TEST_F(KafkaCommitterTest, StopsForAMissingMarkerUnlessToldWhatToDo) {
  const Checkpoint last = commit(*start(settings()), 1, {"a"});
  const auto resume = [&](OnMissingMarker choice) {
    broker_.ids.clear();
    KafkaCommitter::Settings chosen = settings();
    chosen.on_missing_marker = choice;
    commit(*start(chosen, &last), 2, {});
    start(settings(), &last);
  };
  EXPECT_THAT([&] { resume(OnMissingMarker::Fail); },
              ThrowsMessage<RunError>(HasSubstr("has expired")));
  resume(OnMissingMarker::Skip);
  EXPECT_THAT(broker_.visible, ElementsAre("a"));
  resume(OnMissingMarker::Resend);
  EXPECT_THAT(broker_.visible, ElementsAre("a", "a"));
}

TEST_F(KafkaCommitterTest, NeedsNoMarkerIfNothingIsInDoubt) {
  const Checkpoint idle = commit(*start(settings()), 1, {});
  broker_.ids.clear();
  commit(*start(settings(), &idle), 2, {"a"});
  EXPECT_THAT(broker_.visible, ElementsAre("a"));
}

TEST_F(KafkaCommitterTest, RefusesAnOldCopyAndLeavesTheRunningJobAlone) {
  const auto running = start(settings());
  const Checkpoint busy = commit(*running, 1, {"a"});
  const Checkpoint idle = commit(*running, 2, {});
  commit(*running, 3, {"b"});
  const int generation = broker_.ids[kLineage].generation;
  for (const Checkpoint* backup : {&busy, &idle}) {
    EXPECT_THAT([&] { start(settings(), backup); },
                ThrowsMessage<RunError>(HasSubstr("another run's checkpoint 3")));
  }
  EXPECT_EQ(broker_.ids[kLineage].generation, generation);
}

TEST_F(KafkaCommitterTest, LetsOnlyOneOfTwoCopiesWriteACheckpointOfTheSameNumber) {
  const auto first = start(settings());
  const Checkpoint shared = commit(*first, 1, {"a"});
  commit(*start(settings(), &shared), 2, {"second's"});
  EXPECT_THAT([&] { commit(*first, 2, {"first's"}); },
              ThrowsMessage<RunError>(HasSubstr("another run's checkpoint 2")));
  EXPECT_THAT(broker_.visible, ElementsAre("a", "second's"));
}

TEST_F(KafkaCommitterTest, StartsFromASavepointWithoutFencingItsJob) {
  const auto running = start(settings());
  const Checkpoint older = commit(*running, 1, {"a"});
  const Checkpoint newest = commit(*running, 2, {"b"});
  const int generation = broker_.ids[kLineage].generation;
  start(settings(8), &older);
  start(settings(9), &newest);
  EXPECT_EQ(broker_.ids[kLineage].generation, generation);
  EXPECT_THAT(broker_.visible, ElementsAre("a", "b"));
}

TEST_F(KafkaCommitterTest, CommitsWhatASavepointsJobHasNotAndThatJobGoesOn) {
  const auto running = start(settings());
  const Checkpoint pending = store(*running, 1, {"a"});
  start(settings(8), &pending);
  running->commit(1, pending.prepared);
  commit(*running, 2, {"b"});
  EXPECT_THAT(broker_.visible, ElementsAre("a", "b"));
}

TEST_F(KafkaCommitterTest, SettlesItsOutputWhenTheGuaranteeIsLowered) {
  const Checkpoint pending = store(*start(settings()), 1, {"a"});
  for (int run = 0; run < 2; ++run) {
    KafkaCommitter::Settings lowered = settings();
    lowered.place.reset();
    start(lowered, &pending);
  }
  EXPECT_THAT(broker_.visible, ElementsAre("a"));
}

// These bytes are in users' checkpoints, so they never change.
TEST_F(KafkaCommitterTest, RecoversTheFirstStoredFormat) {
  using namespace std::string_literals;
  Checkpoint stored{kLineage, 5, {}};
  stored.prepared.common = {
      // Prefix, topic, lineage 7; the marker before is checkpoint 3 of run 1, and this is run 2.
      "\0\1\10weir\12topic\16\6\2\4"s,
      // Writer 1; key k, value v, time 9 and the header h = x; a tombstone for topic t.
      "\1\2\0\2k\2v\22\10\2h\2x\2t\2k\1\22\0"s};
  broker_.ids[kLineage].marker = Marker{3, 1};
  start(settings(), &stored);
  EXPECT_EQ(broker_.ids[kLineage].marker, (Marker{5, 2}));

  ASSERT_EQ(broker_.visible.size(), 1);
  RecordUnpacker records(broker_.visible[0]);
  EXPECT_EQ(records.writer(), 1);
  OutgoingRecord record;
  ASSERT_TRUE(records.next(record));
  EXPECT_THAT(record, testing::FieldsAre("", "k", "v", 9, "\2h\2x"));
  ASSERT_TRUE(records.next(record));
  EXPECT_THAT(record, testing::FieldsAre("t", "k", std::nullopt, 9, ""));
  EXPECT_FALSE(records.next(record));
}

}  // namespace
}  // namespace weir
