#include "expr/user/user_aggregate.h"

#include <algorithm>
#include <cstring>

#include <fmt/core.h>

#include "base/hash.h"
#include "base/user_code.h"
#include "data/shape_change.h"
#include "data/user_object.h"
#include "expr/user/packed_arguments.h"

namespace weir {
namespace {

// A small struct that owns no memory lies in its cell, followed by a byte that says it is there.
// Any other is packed in a blob, after a byte 1. A saved state is empty, or as such a blob.
constexpr size_t kMostBytesInCell = 256;

bool fits_in_cell(const detail::StateType& state) {
  return state.is_flat && state.size < kMostBytesInCell;
}

AggregateFunction::Traits traits_of(const detail::FunctionType& type) {
  const detail::StateType& state = *type.state;
  const size_t alignment = std::max(state.alignment, alignof(uint64_t));
  const std::vector<detail::Shape>& parameters = type.arguments.parts;
  return {
      .state_bytes = fits_in_cell(state) ? (state.size / alignment + 1) * alignment : sizeof(Blob),
      .keeps_nulls = parameters[0].kind == detail::Shape::Kind::Optional,
      .saved_form = fmt::format("{:016x}", stable_hash(encode_shape(state.shape)))};
}

class UserAggregate final : public AggregateFunction {
 public:
  explicit UserAggregate(const UserFunction& function)
      : AggregateFunction(traits_of(*function.type)),
        function_(function),
        type_(*function.type),
        state_(*type_.state),
        is_in_cell_(fits_in_cell(state_)),
        arguments_(type_) {}

  void update(StatePages states, Cells cells, const AggregateInput& input) const override {
    blaming([&] { update_rows(states, cells, input, 0, cells.size()); });
  }

  ColumnPtr run(StatePages states, Cells cells, const AggregateInput& input,
                const Readings& readings) const override {
    return blaming([&] {
      PackedArguments::Results results;
      size_t row = 0;
      for (size_t i = 0; i < readings.size(); ++i) {
        update_rows(states, cells, input, row, readings.rows_done[i]);
        row = readings.rows_done[i];
        add_result(states, readings.cells[i], results);
      }
      update_rows(states, cells, input, row, cells.size());
      return arguments_.column_of(results);
    });
  }

  void merge(StatePages states, CellRuns cells, StatePages from, Cells from_cells) const override {
    blaming([&] {
      for (size_t run = 0; run < cells.firsts.size(); ++run) {
        for (uint32_t i = 0; i < cells.length; ++i) {
          if (is_empty(from, from_cells[run] + i)) continue;
          read(from, from_cells[run] + i,
               [&](const void* other) { merge_one(states, cells.firsts[run] + i, other); });
        }
      }
    });
  }

  void unmerge(StatePages, CellRuns, StatePages, Cells) const override { WEIR_UNREACHABLE(); }

  void clear(StatePages states, CellRuns cells) const override {
    for (const uint32_t first : cells.firsts) {
      for (uint32_t cell = first; cell < first + cells.length; ++cell) {
        if (!is_in_cell_) states.blobs->clear(states.at<Blob>(cell));
        std::memset(address(states, cell), 0, traits().state_bytes);
      }
    }
  }

  ColumnPtr results(StatePages states, Cells cells) const override {
    return blaming([&] {
      PackedArguments::Results results;
      for (const uint32_t cell : cells) add_result(states, cell, results);
      return arguments_.column_of(results);
    });
  }

  ColumnPtr save(StatePages states, Cells cells) const override {
    ColumnBuilder saved(Type::bytes(), cells.size());
    for (const uint32_t cell : cells) {
      if (!is_in_cell_) {
        saved.append_string(states.blobs->read(states.at<Blob>(cell)));
      } else {
        saved.append_string(is_empty(states, cell) ? "" : blob_of(address(states, cell)));
      }
    }
    return saved.finish();
  }

  void merge_saved(StatePages states, Cells cells, const Column& saved) const override {
    for (size_t i = 0; i < cells.size(); ++i) {
      const std::string_view bytes = saved.string_at(i);
      if (bytes.empty()) continue;
      check_packed(bytes.substr(1), state_.shape);
      blaming([&] { merge_one(states, cells[i], UserObject(state_, bytes.data() + 1).get()); });
    }
  }

 private:
  template <typename Work>
  std::invoke_result_t<Work> blaming(Work work) const {
    try {
      return work();
    } catch (...) {
      rethrow_for_user(fmt::format("the aggregate {} failed", function_.name), function_.place);
    }
  }

  std::byte* address(StatePages states, uint32_t cell) const {
    return states.pages[cell / StatePages::kCellsPerPage] +
           cell % StatePages::kCellsPerPage * traits().state_bytes;
  }

  bool is_empty(StatePages states, uint32_t cell) const {
    return is_in_cell_ ? address(states, cell)[state_.size] == std::byte{0}
                       : states.at<Blob>(cell).size == 0;
  }

  std::string blob_of(const void* instance) const {
    std::string bytes(1, '\1');
    state_.save(instance, bytes);
    return bytes;
  }

  // An empty state is shown as the prototype.
  template <typename Visit>
  void read(StatePages states, uint32_t cell, Visit visit) const {
    if (is_empty(states, cell)) return visit(UserObject(state_).get());
    if (is_in_cell_) return visit(address(states, cell));
    visit(UserObject(state_, states.blobs->read(states.at<Blob>(cell)).data() + 1).get());
  }

  template <typename Visit>
  void edit(StatePages states, uint32_t cell, Visit visit) const {
    if (is_in_cell_) {
      std::byte* instance = address(states, cell);
      if (is_empty(states, cell)) state_.construct(instance);
      instance[state_.size] = std::byte{1};
      return visit(instance);
    }
    read(states, cell, [&](void* instance) {
      visit(instance);
      Blob& blob = states.at<Blob>(cell);
      states.blobs->clear(blob);
      states.blobs->append(blob, blob_of(instance));
    });
  }

  // An empty state takes the other's place, since the prototype need not be neutral.
  void merge_one(StatePages states, uint32_t cell, const void* other) const {
    const bool was_empty = is_empty(states, cell);
    edit(states, cell, [&](void* own) {
      was_empty ? state_.load(own, blob_of(other).data() + 1) : type_.merge(own, other);
    });
  }

  void update_rows(StatePages states, Cells cells, const AggregateInput& input, size_t begin,
                   size_t end) const {
    if (begin == end) return;
    const ColumnPtr borrowed(ColumnPtr(), input.argument);
    const std::span<const ColumnPtr> columns =
        type_.arguments.parts.size() > 1 ? input.argument->children() : std::span(&borrowed, 1);
    std::vector<uint32_t> rows;
    rows.reserve(end - begin);
    for (size_t row = begin; row < end; ++row) {
      if (input.weight(row) > 0 && arguments_.takes(columns, row)) rows.push_back(row);
    }
    // A blob is then unpacked once for all its rows.
    if (!is_in_cell_) std::ranges::stable_sort(rows, {}, [&](uint32_t row) { return cells[row]; });
    const PackedValues values = arguments_.pack(columns, rows);
    for (size_t next = 0; next < rows.size();) {
      const uint32_t cell = cells[rows[next]];
      edit(states, cell, [&](void* instance) {
        for (; next < rows.size() && cells[rows[next]] == cell; ++next) {
          type_.add(instance, values.starts[next]);
        }
      });
    }
  }

  void add_result(StatePages states, uint32_t cell, PackedArguments::Results& results) const {
    read(states, cell, [&](const void* instance) { type_.finish(instance, results.next()); });
  }

  UserFunction function_;
  const detail::FunctionType& type_;
  const detail::StateType& state_;
  bool is_in_cell_;
  PackedArguments arguments_;
};

}  // namespace

std::shared_ptr<const AggregateFunction> make_user_aggregate(const UserFunction& function) {
  return std::make_shared<UserAggregate>(function);
}

}  // namespace weir
