#include "formats/byte_index.h"
#include "formats/format_testing.h"
#include "per_row.h"

namespace weir {
namespace {

constexpr size_t kRows = 3'000;

enum class Text { kSteadyJson, kVariedJson, kShuffledJson, kCsv, kQuotedCsv };

std::string trade(Text text, Random& random) {
  const int64_t time = 1'700'000'000'000 + random.between(0, 99'999);
  const int64_t ticker = random.between(0, 9'999);
  if (text == Text::kCsv) return fmt::format("{},T-{},10000,100\n", time, ticker);
  if (text == Text::kQuotedCsv) return fmt::format("{},\"T-{}\",10000,100\n", time, ticker);
  const bool varies = text != Text::kSteadyJson;
  std::string fields[] = {
      fmt::format(R"("time":{})", time), fmt::format(R"("ticker":"T-{}")", ticker),
      fmt::format(R"("price":{})", varies ? random.between(100, 100'000) : 10'000),
      fmt::format(R"("quantity":{})", varies ? random.between(1, 1'000) : 100)};
  for (size_t i = 3; text == Text::kShuffledJson && i > 0; --i)
    std::swap(fields[i], fields[random.below(i + 1)]);
  return fmt::format("{{{},{},{},{}}}\n", fields[0], fields[1], fields[2], fields[3]);
}

Chunk trades(Text text) {
  Random random(1);
  std::string lines;
  for (size_t row = 0; row < kRows; ++row) lines += trade(text, random);
  return make_test_chunk(lines, lines.size(), true);
}

// Two columns of four.
void decode(benchmark::State& state, Text text, bool is_general) {
  TestTable table{text >= Text::kCsv ? "csv" : "json",
                  {{"time", Type::bigint()},
                   {"ticker", Type::string()},
                   {"price", Type::integer()},
                   {"quantity", Type::integer()}}};
  if (is_general) table.options.push_back({"decode.json-parser.enabled", "false"});
  const Chunk chunk = trades(text);
  const size_t wanted[] = {0, 1};
  const auto format = table.make();
  const auto layout = format->inspect({chunk.text, true}, wanted);
  const auto decoder = layout->make_decoder();
  while (state.KeepRunning()) WEIR_ASSERT(decoder->decode(chunk).batch.rows == kRows);
  report_per_row(state, kRows);
}
BENCHMARK_CAPTURE(decode, json_of_steady_widths, Text::kSteadyJson, false);
BENCHMARK_CAPTURE(decode, json_of_varied_widths, Text::kVariedJson, false);
BENCHMARK_CAPTURE(decode, json_in_any_order, Text::kShuffledJson, false);
BENCHMARK_CAPTURE(decode, json_by_the_general_parser, Text::kVariedJson, true);
BENCHMARK_CAPTURE(decode, csv, Text::kCsv, false);
BENCHMARK_CAPTURE(decode, csv_with_quotes, Text::kQuotedCsv, false);

void find_newlines(benchmark::State& state) {
  const Chunk chunk = trades(Text::kVariedJson);
  ByteIndex index;
  while (state.KeepRunning()) WEIR_ASSERT(index.find_newlines(chunk.text).size() == kRows + 1);
  report_per_row(state, kRows);
}
BENCHMARK(find_newlines);

}  // namespace
}  // namespace weir
