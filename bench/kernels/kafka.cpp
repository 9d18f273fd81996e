#include "connectors/kafka/batch_reader.h"
#include "connectors/kafka/batch_testing.h"
#include "per_row.h"

namespace weir {
namespace {

// From a response to the columns of a run.
void read_record_batches(benchmark::State& state) {
  constexpr size_t kRows = 2'000;
  TestBatch batch;
  batch.records.assign(kRows, {.value = std::string(69, 'x')});
  const std::string bytes = batch.bytes();
  const FetchedPartition fetched{.batches = bytes};
  BatchReader reader(false);
  while (state.KeepRunning()) {
    Records run;
    run.reserve(kRows, bytes.size());
    reader.open(fetched, 0);
    for (std::span<const RecordView> some; !(some = reader.next()).empty();) run.add(some, {});
    WEIR_ASSERT(run.size() == kRows);
  }
  report_per_row(state, kRows);
}
BENCHMARK(read_record_batches);

}  // namespace
}  // namespace weir
