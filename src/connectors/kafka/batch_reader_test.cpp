#include "connectors/kafka/batch_reader.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "base/hash.h"
#include "connectors/kafka/batch_testing.h"

namespace weir {
namespace {

constexpr int16_t kSnappy = 0x02;
constexpr int16_t kAppendTime = 0x08;
constexpr int16_t kInTransaction = 0x10;

TestBatch written_by(int64_t producer, int64_t offset, const std::string& value) {
  return {offset, {{value}}, kInTransaction, producer};
}

TestBatch marker(int64_t producer, int64_t offset, bool commits) {
  return {offset, {{"", std::string{0, 0, 0, static_cast<char>(commits)}}}, 0x30, producer};
}

std::string bytes_of(const std::vector<TestBatch>& batches) {
  std::string bytes;
  for (const TestBatch& batch : batches) bytes += batch.bytes();
  return bytes;
}

// As "0:a 1:b next 2".
std::string read(const std::string& bytes, int64_t offset,
                 const std::vector<AbortedTransaction>& aborted = {}) {
  const FetchedPartition fetched{.aborted = aborted, .batches = bytes};
  BatchReader reader(true);
  reader.open(fetched, offset);
  std::string text;
  for (std::span<const RecordView> some; !(some = reader.next()).empty();) {
    for (const RecordView& record : some)
      text += fmt::format("{}:{} ", record.offset, record.value.value_or("null"));
  }
  return text + fmt::format("next {}", reader.offset());
}

TEST(BatchReader, GivesWhatAConsumerMaySee) {
  struct Case {
    std::string_view why;
    std::vector<TestBatch> batches;
    int64_t offset;
    std::vector<AbortedTransaction> aborted;
    std::string_view expected;
  };
  const Case cases[] = {
      {"nothing", {}, 7, {}, "next 7"},
      {"null is not empty", {{0, {{""}, {}}}}, 0, {}, "0: 1:null next 2"},
      {"from within a batch", {{5, {{"a"}, {"b"}}}, {7, {{"c"}}}}, 6, {}, "6:b 7:c next 8"},
      {"compacted",
       {{.records = {{"a"}, {.value = "b", .gap = 2}}, .last_gap = 3}},
       1,
       {},
       "3:b next 7"},
      {"compacted to nothing", {{.offset = 4, .last_gap = 3}}, 4, {}, "next 7"},
      {"aborted among committed",
       {written_by(1, 0, "x"),
        written_by(2, 1, "a"),
        {2, {{"b"}}},
        written_by(1, 3, "x"),
        marker(1, 4, false),
        marker(2, 5, true),
        written_by(1, 6, "c"),
        marker(1, 7, true)},
       0,
       {{1, 0}},
       "1:a 2:b 6:c next 8"},
      {"committed before it aborts, twice",
       {written_by(1, 0, "a"), marker(1, 1, true), written_by(1, 2, "x"), marker(1, 3, false),
        written_by(1, 4, "x")},
       0,
       {{1, 4}, {1, 2}},
       "0:a next 5"},
      {"aborted since before the fetch",
       {written_by(1, 9, "x"), marker(1, 10, false)},
       9,
       {{1, 2}},
       "next 11"},
  };
  for (const Case& c : cases)
    EXPECT_EQ(read(bytes_of(c.batches), c.offset, c.aborted), c.expected) << c.why;
}

TEST(BatchReader, LeavesALastBatchThatIsCutShort) {
  const std::string first = TestBatch{0, {{"a"}}}.bytes();
  const std::string second = TestBatch{1, {{"b"}}}.bytes();
  for (size_t size = 0; size < second.size(); ++size)
    EXPECT_EQ(read(first + second.substr(0, size), 0), "0:a next 1");
}

TEST(BatchReader, TakesTheTimeThatTheTopicKeeps) {
  for (const int16_t attributes : {int16_t{0}, kAppendTime}) {
    const std::string bytes = TestBatch{0, {{"a"}, {"b"}}, attributes}.bytes();
    const FetchedPartition fetched{.batches = bytes};
    BatchReader reader(false);
    reader.open(fetched, 1);
    EXPECT_EQ(reader.next()[0].timestamp, attributes == 0 ? 1'001 : 2'000);
  }
}

// No client but Java's frames it so, which leaves this out of the tests with a broker.
TEST(BatchReader, ReadsSnappyAsJavaFramesIt) {
  const auto frame = [](const std::string& plain) {
    std::string out("\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16);
    for (const std::string& part : {plain.substr(0, 5), plain.substr(5)}) {
      // Its size, and one literal.
      put_big_endian(out, static_cast<int32_t>(part.size() + 2));
      out += {static_cast<char>(part.size()), static_cast<char>((part.size() - 1) << 2)};
      out += part;
    }
    return out;
  };
  const TestBatch batch{.records = {{"a"}, {"b"}}, .attributes = kSnappy, .compress = frame};
  EXPECT_EQ(read(batch.bytes(), 0), "0:a 1:b next 2");
}

TEST(BatchReader, RefusesWhatItDoesNotKnow) {
  EXPECT_THROW(read(TestBatch{.records = {{"a"}}, .magic = 1}.bytes(), 0), FetchTrouble);
  for (int16_t codec = 1; codec < 8; ++codec)
    EXPECT_THROW(read(TestBatch{0, {{"not compressed"}}, codec}.bytes(), 0), FetchTrouble) << codec;
}

TEST(BatchReader, DamageGivesRecordsOrTroubleAndNothingWorse) {
  const std::string sound = bytes_of(
      {{0, {{"a", "k", {{"h", "v"}, {"n", {}}}}, {}}}, written_by(1, 2, "x"), marker(1, 3, false)});
  Random random(1);
  int troubles = 0;
  for (int trial = 0; trial < 5'000; ++trial) {
    std::string bytes = sound;
    for (int i = 0; i < 2; ++i)
      bytes[random.below(bytes.size())] = static_cast<char>(random.next());
    try {
      EXPECT_NE(read(bytes, 0, {{1, 2}}).find("next "), std::string::npos);
    } catch (const FetchTrouble&) {
      ++troubles;
    }
  }
  EXPECT_GT(troubles, 500);
}

}  // namespace
}  // namespace weir
