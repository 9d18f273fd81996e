#include "data/serialized_batch.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>

#include "data/column_ops.h"
#include "data/value_codec.h"

namespace weir {
namespace {

constexpr uint8_t kVersion = 1;
constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kMostLanes = 32;

// These numbers are stored.
enum class Form : uint8_t {
  AllNull = 0,
  Bool = 1,
  Int64 = 2,
  Int128 = 3,
  Double = 4,
  Text = 5,
  Lanes = 6,  // Strings of one length in whole words, as the states of most aggregates are.
  Nested = 7,
};
constexpr uint8_t kHasNulls = 0x80;

Form form_of(Layout layout) {
  switch (layout) {
    case Layout::Bool: return Form::Bool;
    case Layout::Int64: return Form::Int64;
    case Layout::Int128: return Form::Int128;
    case Layout::Double: return Form::Double;
    case Layout::String: return Form::Text;
    default: return Form::Nested;
  }
}

uint64_t load_word(const void* at) {
  uint64_t word;
  std::memcpy(&word, at, kWord);
  return word;
}

// Has write(place) fill `size` more bytes of `out`. It may scribble on 16 more.
template <typename Write>
void append_in_place(std::string& out, size_t size, Write write) {
  const size_t start = out.size();
  out.resize(start + size + 2 * kWord);
  write(&out[start]);
  out.resize(start + size);
}

bool is_uniform(const Column& column) {
  if (column.size() == 0 || column.may_have_nulls()) return false;
  if (column.type().layout() == Layout::Int64) {
    const auto values = column.values<int64_t>();
    return std::memcmp(values.data(), values.data() + 1, values.size_bytes() - kWord) == 0;
  }
  if (column.type().layout() != Layout::String) return false;
  const auto texts = column.values<StringView>();
  return std::ranges::all_of(
      texts, [size = texts[0].size()](const StringView& text) { return text.size() == size; });
}

// Writes the chosen rows of columns. A NULL is left out of all but the flags.
class ColumnWriter {
 public:
  ColumnWriter(Rows rows, std::string& out)
      : all_(rows), out_(out), words_(std::make_unique_for_overwrite<int64_t[]>(rows.size())) {}

  void write(const Column& column, bool is_uniform) {
    find_values(column);
    if (rows_.empty()) return out_.push_back(static_cast<char>(Form::AllNull));
    const Form form = form_of(column.type().layout());
    if (form == Form::Text) return write_strings(column, is_uniform);
    begin(column, form);
    if (form == Form::Nested) {
      for (const uint32_t row : rows_) encode_value(out_, column, row);
    } else if (is_uniform) {
      put_words({.least = column.values<int64_t>()[0]});
    } else if (form == Form::Bool) {
      pack([values = column.values<uint8_t>()](uint32_t row) { return values[row] != 0; });
    } else {
      const size_t width = value_width(column.type().layout());
      for (size_t at = 0; at < width; at += kWord) {
        const char* lane = column.value_buffer().data() + at;
        pack([=](uint32_t row) { return load_word(lane + row * width); });
      }
    }
  }

 private:
  // A word per value, each stored as its excess over the least in `width` bytes.
  struct Lane {
    int64_t least;
    size_t width;
    uint64_t total;
  };

  void find_values(const Column& column) {
    rows_ = all_;
    if (!column.may_have_nulls()) return;
    present_.clear();
    std::ranges::copy_if(all_, std::back_inserter(present_),
                         [&](uint32_t row) { return !column.is_null(row); });
    rows_ = present_;
  }

  void begin(const Column& column, Form form) {
    const bool has_nulls = rows_.size() < all_.size();
    out_ += static_cast<char>(static_cast<uint8_t>(form) | (has_nulls ? kHasNulls : 0));
    if (!has_nulls) return;
    append_in_place(out_, (all_.size() + 7) / 8, [&](char* flags) {
      for (size_t i = 0; i < all_.size(); ++i) {
        flags[i / 8] = static_cast<char>(flags[i / 8] | column.is_null(all_[i]) << (i % 8));
      }
    });
  }

  void write_strings(const Column& column, bool is_uniform) {
    const StringView* values = column.values<StringView>().data();
    const Lane sizes = is_uniform ? Lane{values[0].size(), 0, values[0].size() * rows_.size()}
                                  : gather([=](uint32_t row) { return values[row].size(); });
    const size_t size = sizes.least;
    if (sizes.width == 0 && size % kWord == 0 && size <= kMostLanes * kWord) {
      begin(column, Form::Lanes);
      out_ += static_cast<char>(size / kWord);
      for (size_t at = 0; at < size; at += kWord) {
        pack([=](uint32_t row) { return load_word(values[row].data() + at); });
      }
      return;
    }
    begin(column, Form::Text);
    put_words(sizes);
    append_in_place(out_, sizes.total, [values, rows = rows_](char* place) {
      for (const uint32_t row : rows) {
        const StringView& text = values[row];
        const size_t length = text.size();
        text.is_inline() ? std::memcpy(place, text.data(), StringView::kInlineBytes)
                         : std::memcpy(place, text.data(), length);
        place += length;
      }
    });
  }

  template <typename WordOf>
  void pack(WordOf word_of) {
    put_words(gather(word_of));
  }

  // Leaves the words in `words_`.
  template <typename WordOf>
  Lane gather(WordOf word_of) {
    int64_t* words = words_.get();
    int64_t least = INT64_MAX;
    int64_t most = INT64_MIN;
    uint64_t total = 0;
    for (const uint32_t row : rows_) {
      const int64_t word = *words++ = word_of(row);
      least = std::min(least, word);
      most = std::max(most, word);
      total += word;
    }
    const size_t bits = std::bit_width(static_cast<uint64_t>(most) - least);
    return {least, (bits + 7) / 8, total};
  }

  void put_words(Lane lane) {
    put_number(out_, lane.least);
    out_ += static_cast<char>(lane.width);
    if (lane.width == 0) return;
    const std::span<const int64_t> words(words_.get(), rows_.size());
    append_in_place(out_, words.size() * lane.width, [=](char* place) {
      for (const uint64_t word : words) {
        const uint64_t excess = word - lane.least;
        std::memcpy(std::exchange(place, place + lane.width), &excess, kWord);
      }
    });
  }

  Rows all_;
  Rows rows_;  // Those that are not NULL.
  std::string& out_;
  std::unique_ptr<int64_t[]> words_;
  std::vector<uint32_t> present_;
};

// Calls take(i, word) for each of `count` packed words.
template <typename Take>
void unpack(ByteReader& in, size_t count, Take take) {
  const uint64_t least = in.number();
  const size_t width = in.byte();
  if (width > kWord) ByteReader::damaged();
  const std::string_view bytes = in.raw(count * width);
  const uint64_t mask = width == kWord ? ~uint64_t{0} : (uint64_t{1} << 8 * width) - 1;
  for (size_t i = 0, at = 0; i < count; ++i, at += width) {
    uint64_t excess = 0;
    if (at + kWord <= bytes.size()) {
      excess = load_word(&bytes[at]) & mask;
    } else if (width > 0) {
      std::memcpy(&excess, &bytes[at], width);
    }
    take(i, least + excess);
  }
}

// Fills `count` records of `width` bytes, a word of each at a time.
void unpack_lanes(ByteReader& in, size_t count, char* records, size_t width) {
  for (size_t at = 0; at < width; at += kWord) {
    unpack(in, count,
           [=](size_t i, uint64_t word) { std::memcpy(records + i * width + at, &word, kWord); });
  }
}

void read_lanes(ByteReader& in, Column& column) {
  const size_t size = in.byte() * kWord;
  if (size > kMostLanes * kWord) ByteReader::damaged();
  char* text = column.mutable_text().allocate(column.size() * size);
  unpack_lanes(in, column.size(), text, size);
  for (StringView& value : column.mutable_values<StringView>()) {
    value = StringView::from_padded(std::exchange(text, text + size), size);
  }
}

void read_text(ByteReader& in, Column& column) {
  std::vector<uint32_t> sizes(column.size());
  unpack(in, sizes.size(), [&](size_t i, uint64_t size) { sizes[i] = size; });
  const std::string_view bytes = in.raw(std::accumulate(sizes.begin(), sizes.end(), size_t{0}));
  char* text = column.mutable_text().allocate(bytes.size());
  std::ranges::copy(bytes, text);
  const auto values = column.mutable_values<StringView>();
  for (size_t i = 0; i < sizes.size(); text += sizes[i++]) {
    values[i] = StringView::from_padded(text, sizes[i]);
  }
}

ColumnPtr read_values(ByteReader& in, Form form, const Type& type, size_t count) {
  if ((form == Form::Lanes ? Form::Text : form) != form_of(type.layout())) ByteReader::damaged();
  if (form == Form::Nested) {
    ColumnBuilder builder(type);
    while (builder.size() < count) decode_value(in, builder);
    return builder.finish();
  }
  const auto column = Column::make(type, count);
  switch (form) {
    case Form::Text: read_text(in, *column); break;
    case Form::Lanes: read_lanes(in, *column); break;
    case Form::Bool:
      unpack(in, count,
             [&](size_t i, uint64_t word) { column->mutable_values<uint8_t>()[i] = word != 0; });
      break;
    default: unpack_lanes(in, count, column->value_buffer().data(), value_width(type.layout()));
  }
  return column;
}

ColumnPtr read_column(ByteReader& in, const Type& type, size_t rows) {
  const uint8_t tag = in.byte();
  const auto form = static_cast<Form>(tag & ~kHasNulls);
  if (form == Form::AllNull)
    return rows > 0 ? null_column(type, rows) : ColumnBuilder(type).finish();
  if ((tag & kHasNulls) == 0) return read_values(in, form, type, rows);
  const std::string_view flags = in.raw((rows + 7) / 8);
  std::vector<uint32_t> places(rows);
  uint32_t count = 0;
  for (size_t i = 0; i < rows; ++i) places[i] = (flags[i / 8] >> (i % 8) & 1) ? kNoRow : count++;
  if (count == 0) ByteReader::damaged();
  return take_or_null(*read_values(in, form, type, count), places);
}

}  // namespace

void serialize_batch(const Batch& batch, std::string& out) {
  std::vector<uint32_t> rows(batch.rows);
  std::iota(rows.begin(), rows.end(), 0);
  BatchSerializer(batch).write(rows, out);
}

BatchSerializer::BatchSerializer(const Batch& batch) : batch_(batch) {
  for (const ColumnPtr& column : batch.columns) is_uniform_.push_back(is_uniform(*column));
}

void BatchSerializer::write(Rows rows, std::string& out) const {
  WEIR_ASSERT(rows.size() <= kMostSerializedRows);
  out += static_cast<char>(kVersion);
  put_number(out, std::ssize(rows));
  put_number(out, std::ssize(batch_.columns));
  ColumnWriter writer(rows, out);
  for (size_t i = 0; i < is_uniform_.size(); ++i) writer.write(*batch_.columns[i], is_uniform_[i]);
}

Batch deserialize_batch(ByteReader& in, std::span<const Type> types) {
  in.expect_version(kVersion);
  Batch batch{.rows = static_cast<size_t>(in.number())};
  if (batch.rows > kMostSerializedRows || in.number() != std::ssize(types)) ByteReader::damaged();
  for (const Type& type : types) batch.columns.push_back(read_column(in, type, batch.rows));
  return batch;
}

void serialize_with_changes(const Batch& batch, std::string& out) {
  put_text(out,
           batch.changes ? std::string_view(batch.changes->value_buffer().data(), batch.rows) : "");
  serialize_batch(batch, out);
}

Batch deserialize_with_changes(ByteReader& in, std::span<const Type> types) {
  const std::string_view changes = in.text();
  Batch batch = deserialize_batch(in, types);
  if (changes.empty()) return batch;
  if (changes.size() != batch.rows) ByteReader::damaged();
  batch.changes = change_column({reinterpret_cast<const Change*>(changes.data()), changes.size()});
  return batch;
}

}  // namespace weir
