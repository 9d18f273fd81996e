#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "data/column.h"
#include "data/column_builder.h"

namespace weir {

// A byte string in a BlobStore. All zeros is the empty one.
struct Blob {
  uint64_t address = 0;
  uint64_t size = 0;
};

// Where aggregate states keep what does not fit in their fixed size.
class BlobStore {
 public:
  // Valid until the blob changes.
  virtual std::string_view read(Blob blob) const = 0;
  virtual void append(Blob& blob, std::string_view bytes) = 0;
  virtual void clear(Blob& blob) = 0;

 protected:
  ~BlobStore() = default;
};

// Numbers that each pick one aggregate state.
using Cells = std::span<const uint32_t>;

// Cells given one by one, or in runs that each lie within a page, so that loops over them are
// plain.
struct CellRuns {
  CellRuns(Cells firsts, uint32_t length = 1) : firsts(firsts), length(length) {}
  CellRuns(const std::vector<uint32_t>& cells) : firsts(cells) {}

  Cells firsts;
  uint32_t length = 1;
};

// A column of aggregate states, in pages that someone else owns. All zeros is the empty state.
struct StatePages {
  static constexpr uint32_t kCellsPerPage = 1024;

  std::byte* const* pages = nullptr;
  BlobStore* blobs = nullptr;

  template <typename State>
  State& at(uint32_t cell) const {
    return reinterpret_cast<State*>(pages[cell / kCellsPerPage])[cell % kCellsPerPage];
  }
};

// The rows that update states: row i goes to cells[i].
struct AggregateInput {
  const Column* argument = nullptr;  // Null for COUNT(*).
  uint64_t first_arrival = 0;        // Row i is the operator's row number first_arrival + i.
  // For each row: 1 to add it, -1 to take it back, 0 to skip it. Null if all are added.
  const int8_t* weights = nullptr;

  int weight(size_t row) const { return weights ? weights[row] : 1; }
};

// Results that are wanted while rows are applied: number i is that of cells[i] once the first
// rows_done[i] rows are in. Those counts never fall.
struct Readings {
  std::vector<uint32_t> cells;
  std::vector<uint32_t> rows_done;

  size_t size() const { return cells.size(); }
  void add(uint32_t cell, size_t rows) {
    cells.push_back(cell);
    rows_done.push_back(rows);
  }
};

// Which of its values an aggregate's result is made from.
enum class Recall { All, Least, Greatest, First, Last, Only };

// The kernels of one aggregate. Holds no state itself, so any thread may use it.
class AggregateFunction {
 public:
  struct Traits {
    size_t state_bytes = 0;
    bool invertible = false;       // unmerge() undoes merge() exactly.
    bool order_sensitive = false;  // The result depends on the order in which rows arrive.
    bool ignores_duplicates = false;
    bool keeps_nulls = false;
    Recall recall = Recall::All;
    // If it is not invertible: the same aggregate with larger states that are, if there is such.
    std::shared_ptr<const AggregateFunction> invertible_twin;
    // What its saved states look like, if the name and the argument's type do not settle that.
    std::string saved_form;
  };

  explicit AggregateFunction(Traits traits) : traits_(std::move(traits)) {}
  virtual ~AggregateFunction() = default;
  const Traits& traits() const { return traits_; }

  // Rows with a NULL argument are skipped, unless it keeps those. Requires: no weight is negative
  // unless traits().invertible.
  virtual void update(StatePages states, Cells cells, const AggregateInput& input) const = 0;
  // The same, with a result for each reading.
  virtual ColumnPtr run(StatePages states, Cells cells, const AggregateInput& input,
                        const Readings& readings) const = 0;
  // Adds the run at from_cells[i] to run i of `cells`. The order of merges does not matter.
  virtual void merge(StatePages states, CellRuns cells, StatePages from,
                     Cells from_cells) const = 0;
  // Requires: traits().invertible.
  virtual void unmerge(StatePages states, CellRuns cells, StatePages from,
                       Cells from_cells) const = 0;
  virtual void clear(StatePages states, CellRuns cells) const = 0;
  virtual ColumnPtr results(StatePages states, Cells cells) const = 0;

  // States as a BYTES column, to send or store; merge_saved() adds such a column to states.
  virtual ColumnPtr save(StatePages states, Cells cells) const = 0;
  virtual void merge_saved(StatePages states, Cells cells, const Column& saved) const = 0;

 private:
  Traits traits_;
};

// The function or its twin, whichever is invertible. Null if rows can be taken back only by keeping
// their values.
inline std::shared_ptr<const AggregateFunction> invertible_form(
    const std::shared_ptr<const AggregateFunction>& function) {
  return function->traits().invertible ? function : function->traits().invertible_twin;
}

// Throws the RunError for a Recall::Only aggregate that has several values.
[[noreturn]] void fail_for_several_rows();

}  // namespace weir
