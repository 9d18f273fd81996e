#include <numeric>

#include <fmt/core.h>

#include "base/error.h"
#include "base/time.h"
#include "data/column_ops.h"
#include "data/packed_layout.h"
#include "data/packed_values.h"

namespace weir {
namespace {

using Kind = PackedLayout::Kind;
// Where each row's next value starts. Reading a column moves them past it.
using Cursors = std::span<const char*>;

template <typename From, typename To>
ColumnPtr read_numbers(const Type& type, Cursors cursors) {
  auto column = Column::make(type, cursors.size());
  To* out = column->mutable_values<To>().data();
  for (const char*& in : cursors) *out++ = To{take_packed<From>(in)};
  return column;
}

ColumnPtr read_integers(const PackedLayout& layout, Cursors cursors) {
  return visit_integer(layout, [&]<typename T>(T) {
    using Wide = std::conditional_t<std::is_same_v<T, uint64_t>, Int128, int64_t>;
    return read_numbers<T, Wide>(layout.type, cursors);
  });
}

class ColumnReader {
 public:
  explicit ColumnReader(const Buffer& bytes) : bytes_(bytes) {}

  ColumnPtr read(const PackedLayout& layout, Cursors cursors) const {
    switch (layout.kind) {
      case Kind::Bool: return read_numbers<uint8_t, uint8_t>(layout.type, cursors);
      case Kind::Signed:
      case Kind::Unsigned: return read_integers(layout, cursors);
      case Kind::Change: return read_numbers<int8_t, int64_t>(layout.type, cursors);
      case Kind::Float:
        return layout.size == sizeof(float) ? read_numbers<float, double>(layout.type, cursors)
                                            : read_numbers<double, double>(layout.type, cursors);
      case Kind::Instant: return read_times(layout, cursors);
      case Kind::Interval: return read_numbers<int64_t, int64_t>(layout.type, cursors);
      case Kind::Text: return read_texts(layout, cursors);
      case Kind::Optional: return read_optionals(layout, cursors);
      case Kind::List: return read_lists(layout, cursors);
      case Kind::Struct: return read_structs(layout, cursors);
      default: WEIR_UNREACHABLE();
    }
  }

 private:
  static ColumnPtr read_times(const PackedLayout& layout, Cursors cursors) {
    ColumnPtr column = read_numbers<int64_t, int64_t>(layout.type, cursors);
    for (const Timestamp time : column->values<int64_t>()) {
      if (time < kEarliestTimestamp || time > kLatestTimestamp) [[unlikely]] {
        throw RunError(fmt::format("{} is {} ms from 1970, which is outside the years 0000 to 9999",
                                   layout.label, time),
                       "a weir::Time counts milliseconds; for no time, use a std::optional");
      }
    }
    return column;
  }

  ColumnPtr read_texts(const PackedLayout& layout, Cursors cursors) const {
    auto column = Column::make(layout.type, cursors.size());
    StringView* out = column->mutable_values<StringView>().data();
    bool has_long = false;
    for (const char*& in : cursors) {
      const auto size = take_packed<uint32_t>(in);
      *out++ = StringView::from_padded(in, size);
      in += size;
      has_long |= size > StringView::kInlineBytes;
    }
    if (has_long) column->mutable_text().retain(bytes_);
    return column;
  }

  ColumnPtr read_optionals(const PackedLayout& layout, Cursors cursors) const {
    std::vector<uint32_t> places(cursors.size());
    std::vector<const char*> present;
    present.reserve(cursors.size());
    for (size_t row = 0; row < cursors.size(); ++row) {
      const bool has_value = take_packed<uint8_t>(cursors[row]) != 0;
      places[row] = has_value ? present.size() : kNoRow;
      if (has_value) present.push_back(cursors[row]);
    }
    if (present.size() == cursors.size()) return read(layout.parts[0], cursors);
    if (present.empty()) return null_column(layout.type, cursors.size());
    const ColumnPtr values = read(layout.parts[0], present);
    for (size_t row = 0; row < cursors.size(); ++row) {
      if (places[row] != kNoRow) cursors[row] = present[places[row]];
    }
    return take_or_null(*values, places);
  }

  ColumnPtr read_lists(const PackedLayout& layout, Cursors cursors) const {
    auto column = Column::make(layout.type, cursors.size());
    ListRange* out = column->mutable_values<ListRange>().data();
    std::vector<const char*> elements;
    for (const char*& in : cursors) {
      auto count = take_packed<uint32_t>(in);
      *out++ = {static_cast<uint32_t>(elements.size()), count};
      for (; count > 0; --count, in = layout.parts[0].skip(in)) elements.push_back(in);
    }
    column->set_children({read(layout.parts[0], elements)});
    return column;
  }

  ColumnPtr read_structs(const PackedLayout& layout, Cursors cursors) const {
    auto column = Column::make(layout.type, cursors.size());
    std::vector<ColumnPtr> fields;
    fields.reserve(layout.parts.size());
    for (const PackedLayout& part : layout.parts) fields.push_back(read(part, cursors));
    column->set_children(std::move(fields));
    return column;
  }

  const Buffer& bytes_;
};

}  // namespace

ValueUnpacker::ValueUnpacker(const detail::Shape& shape, std::vector<size_t> read,
                             std::vector<std::string> labels)
    : layout_(std::make_shared<PackedLayout>(PackedLayout::of_columns(shape, std::move(labels)))),
      read_(std::move(read)) {}

ValueUnpacker::ValueUnpacker(const detail::Shape& shape, std::vector<std::string> labels)
    : ValueUnpacker(shape, {}, std::move(labels)) {
  read_.resize(layout_->parts.size());
  std::iota(read_.begin(), read_.end(), 0);
}

std::vector<ColumnPtr> ValueUnpacker::unpack(const Buffer& bytes, Cursors starts) const {
  const ColumnReader reader(bytes);
  std::vector<ColumnPtr> columns;
  columns.reserve(read_.size());
  for (size_t field = 0; columns.size() < read_.size(); ++field) {
    const PackedLayout& part = layout_->parts[field];
    if (field == read_[columns.size()]) {
      columns.push_back(reader.read(part, starts));
    } else {
      for (const char*& in : starts) in = part.skip(in);
    }
  }
  return columns;
}

}  // namespace weir
