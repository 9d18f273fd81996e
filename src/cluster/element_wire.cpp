#include "cluster/element_wire.h"

#include <algorithm>
#include <cstring>

#include "data/origins.h"
#include "data/serialized_batch.h"
#include "runtime/events.h"

namespace weir {
namespace {

constexpr uint8_t kIsParcel = 1;
constexpr uint8_t kIsInLoop = 2;
constexpr uint8_t kHasOrigins = 4;

// The records that rows came from, as far as a dead letter would tell.
class SentOriginals final : public OriginalRows {
 public:
  SentOriginals(ByteReader& in, size_t rows) : bytes_(in.remaining()) {
    table_ = in.text();
    dead_letter_table_ = in.text();
    const auto optional_text = [&] {
      return in.byte() != 0 ? std::optional<std::string>(in.text()) : std::nullopt;
    };
    while (rows_.size() < rows) rows_.push_back({optional_text(), optional_text()});
    bytes_ -= in.remaining();
  }

  static void put(std::string& out, const Origins& origins) {
    for (size_t i = 0; i < origins.rows.size(); ++i) {
      const Description row = origins.originals->describe(origins.rows[i]);
      if (i == 0) put_text(out, row.table);
      if (i == 0) put_text(out, row.dead_letter_table);
      for (const std::optional<std::string>* text : {&row.position, &row.record}) {
        out += static_cast<char>(text->has_value());
        if (*text) put_text(out, **text);
      }
    }
  }

  Description describe(uint32_t row) const override {
    return {table_, dead_letter_table_, rows_[row].position, rows_[row].record};
  }
  size_t bytes() const override { return bytes_; }

 private:
  struct Row {
    std::optional<std::string> position;
    std::optional<std::string> record;
  };

  std::string table_;
  std::string dead_letter_table_;
  std::vector<Row> rows_;
  size_t bytes_;
};

int read_up_to(ByteReader& in, int most) {
  const int64_t number = in.number();
  if (number < 0 || number > most) ByteReader::damaged();
  return static_cast<int>(number);
}

Type read_type_at(ByteReader& in, int depth) {
  // Deeper than any script's, and well within the stack.
  constexpr int kMostDepth = 2'000;
  const TypeKind kind{in.byte()};
  if (kind > TypeKind::Row || ++depth > kMostDepth) ByteReader::damaged();
  if (kind == TypeKind::Array) return Type::array(read_type_at(in, depth));
  if (kind == TypeKind::Map) {
    const bool is_multiset = in.byte() != 0;
    Type key = read_type_at(in, depth);
    return is_multiset ? Type::multiset(std::move(key))
                       : Type::map(std::move(key), read_type_at(in, depth));
  }
  if (kind != TypeKind::Row) {
    const int most = kind == TypeKind::Decimal ? Type::kMaxDecimalPrecision
                     : kind == TypeKind::Time || Type(kind).is_timestamp() ? 9
                                                                           : INT32_MAX;
    return Type{kind, read_up_to(in, most), read_up_to(in, most)};
  }
  Schema fields;
  for (int64_t left = in.number(); left > 0; --left)
    fields.push_back({std::string(in.text()), read_type_at(in, depth)});
  return Type::row(std::move(fields));
}

// Those who read a parcel trust the sizes in it.
size_t count_events(std::string_view parcel) {
  size_t count = 0;
  for (ByteReader in(parcel); !in.done(); ++count) {
    PackedEvent::Head head{};
    std::memcpy(&head, in.raw(sizeof head).data(), sizeof head);
    in.raw(size_t{head.key_size} + head.value_size);
  }
  return count;
}

}  // namespace

void put_type(std::string& out, const Type& type) {
  out += static_cast<char>(type.kind());
  if (type.kind() == TypeKind::Array) return put_type(out, type.element());
  if (type.kind() == TypeKind::Map) {
    out += static_cast<char>(type.is_multiset());
    put_type(out, type.map_key());
    if (!type.is_multiset()) put_type(out, type.map_value());
  } else if (type.kind() == TypeKind::Row) {
    put_number(out, std::ssize(type.fields()));
    for (const Field& field : type.fields()) {
      put_text(out, field.name);
      put_type(out, field.type);
    }
  } else {
    put_number(out, type.precision());
    put_number(out, type.scale());
  }
}

Type read_type(ByteReader& in) { return read_type_at(in, 0); }

void put_element(std::string& out, const Element& element, int64_t now_ns) {
  const Batch& batch = element.batch;
  const bool has_origins = batch.origins && batch.rows > 0;
  out += static_cast<char>(element.kind);
  put_number(out, element.born_ns == 0 ? -1 : std::max<int64_t>(now_ns - element.born_ns, 0));
  if (!element.is(Element::Kind::Rows)) return put_number(out, element.value);
  out += static_cast<char>((element.events ? kIsParcel : 0) | (element.is_in_loop ? kIsInLoop : 0) |
                           (has_origins ? kHasOrigins : 0));
  put_number(out, element.outlet);
  if (element.events) {
    put_number(out, static_cast<int64_t>(batch.rows));
    return put_text(out, {element.events.data(), element.events.size()});
  }
  put_number(out, std::ssize(batch.columns));
  for (const ColumnPtr& column : batch.columns) put_type(out, column->type());
  serialize_with_changes(batch, out);
  if (has_origins) SentOriginals::put(out, *batch.origins);
}

Element read_element(ByteReader& in, int64_t now_ns) {
  Element element{.kind = static_cast<Element::Kind>(in.byte())};
  if (element.kind > Element::Kind::End) ByteReader::damaged();
  if (const int64_t age_ns = in.number(); age_ns >= 0) element.born_ns = now_ns - age_ns;
  if (!element.is(Element::Kind::Rows)) {
    element.value = in.number();
    return element;
  }
  const uint8_t flags = in.byte();
  element.is_in_loop = (flags & kIsInLoop) != 0;
  element.outlet = in.number();
  if (flags & kIsParcel) {
    element.batch.rows = in.number();
    const std::string_view events = in.text();
    if (count_events(events) != element.batch.rows) ByteReader::damaged();
    element.events = Buffer(events.size());
    std::ranges::copy(events, element.events.data());
    return element;
  }
  std::vector<Type> types;
  for (int64_t left = in.number(); left > 0; --left) types.push_back(read_type(in));
  Batch& batch = element.batch = deserialize_with_changes(in, types);
  for (size_t row = 0; batch.changes && row < batch.rows; ++row) {
    if (batch.change(row) > Change::Delete) ByteReader::damaged();
  }
  if (flags & kHasOrigins)
    batch.origins = make_origins(std::make_shared<SentOriginals>(in, batch.rows), batch.rows);
  return element;
}

}  // namespace weir
