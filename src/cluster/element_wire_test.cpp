#include "cluster/element_wire.h"

#include <algorithm>

#include <gtest/gtest.h>

#include "base/hash.h"
#include "cluster/messages.h"
#include "data/origins.h"
#include "data/value_codec.h"
#include "runtime/events.h"

namespace weir {
namespace {

std::vector<Type> all_types() {
  std::vector<Type> types = {Type::decimal(38, 9), Type::timestamp(9), Type::timestamp_ltz(6),
                             Type::string(), Type::bytes()};
  for (TypeKind kind{}; kind < TypeKind::Array; kind = TypeKind(static_cast<int>(kind) + 1))
    types.emplace_back(kind, 3);
  const Type row = Type::row({{"a", Type::float64()}, {"b", Type::array(Type::string())}});
  types.insert(types.end(), {row, Type::array(row), Type::map(Type::string(), row),
                             Type::multiset(Type::integer())});
  return types;
}

void add_value(ColumnBuilder& out, Random& random) {
  if (out.type().kind() == TypeKind::Null || random.one_in(5)) return out.append_null();
  switch (out.type().layout()) {
    case Layout::Bool: return out.append<uint8_t>(random.below(2));
    case Layout::Int64: return out.append<int64_t>(random.next());
    case Layout::Int128: return out.append(Int128{random.between(-99, 99)} * random.next());
    case Layout::Double: return out.append(random.uniform());
    case Layout::String:
      return out.append_string(std::string(random.below(30), 'a' + random.below(26)));
    case Layout::List:
      for (uint64_t left = random.below(3); left > 0; --left) add_value(out.child(0), random);
      return out.close_row();
    case Layout::Struct:
      for (size_t i = 0; i < out.type().fields().size(); ++i) add_value(out.child(i), random);
      return out.close_row();
  }
}

struct Lines : OriginalRows {
  Description describe(uint32_t row) const override {
    return {"in", "dead", std::to_string(row), row % 2 ? std::optional("text") : std::nullopt};
  }
  size_t bytes() const override { return 0; }
};

Element rows_of(size_t count, Random& random) {
  Batch batch{count};
  for (const Type& type : all_types()) {
    ColumnBuilder column(type);
    while (column.size() < count) add_value(column, random);
    batch.columns.push_back(column.finish());
  }
  if (count % 2 == 0) return Element::rows(batch);
  std::vector<Change> changes(count);
  for (Change& change : changes) change = Change(random.below(4));
  batch.changes = change_column(changes);
  batch.origins = make_origins(std::make_shared<Lines>(), count);
  return Element::rows(batch);
}

Element parcel() {
  const PackedEvent::Head head{5, 3, 0};
  const std::string event =
      std::string(reinterpret_cast<const char*>(&head), sizeof head) + "keyvalue";
  Buffer events(2 * event.size());
  std::ranges::copy(event + event, events.data());
  Element element = Element::parcel(events, 2, 7);
  element.is_in_loop = true;
  return element;
}

// It reads all of it, as an operator would.
std::string contents(const Element& element) {
  const Batch& batch = element.batch;
  std::string text =
      testing::PrintToString(std::tuple(static_cast<int>(element.kind), element.value,
                                        element.outlet, element.is_in_loop, batch.rows));
  if (element.events)
    for_each_event(element.events, [&](const PackedEvent& event) { text += event.bytes(); });
  for (const ColumnPtr& column : batch.columns) {
    text += column->type().to_string();
    for (size_t row = 0; row < batch.rows; ++row) encode_value(text, *column, row);
  }
  for (size_t row = 0; batch.changes && row < batch.rows; ++row)
    text += change_symbol(batch.change(row));
  for (size_t row = 0; batch.origins && row < batch.rows; ++row) {
    const auto [table, dead, position, record] =
        batch.origins->originals->describe(batch.origins->rows[row]);
    text.append(table).append(dead).append(position.value_or("-")).append(record.value_or("-"));
  }
  return text;
}

std::string encoded(const Element& element) {
  std::string bytes;
  put_element(bytes, element, 1'000);
  return bytes;
}

Element decoded(std::string_view bytes) {
  ByteReader in(bytes);
  return read_element(in, 5'000);
}

// Anything but a RunError fails the test.
void damage(const std::string& bytes, const std::function<void(std::string_view)>& read) {
  for (size_t size = 1; size < bytes.size(); ++size)
    EXPECT_THROW(read(bytes.substr(0, size)), RunError) << size;
  Random random(1);
  size_t refused = 0;
  for (int round = 0; round < 1'000; ++round) {
    std::string damaged = bytes;
    for (int64_t left = random.between(1, 3); left > 0; --left)
      damaged[random.below(bytes.size())] = static_cast<char>(random.next());
    try {
      read(damaged);
    } catch (const RunError&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST(ElementWire, CarriesEveryKindAndType) {
  Random random(1);
  std::vector<Element> elements = {Element::watermark(INT64_MIN),
                                   Element::idle(),
                                   Element::barrier(9),
                                   Element::end(),
                                   Element::rows({3}),
                                   parcel()};
  for (const size_t count : {0, 1, 2, 65, 500}) elements.push_back(rows_of(count, random));
  elements.push_back(Element::rows(rows_of(65, random).batch.slice(9, 20)));
  for (Element& element : elements) {
    EXPECT_EQ(contents(decoded(encoded(element))), contents(element));
    EXPECT_EQ(decoded(encoded(element)).born_ns, 0);
    element.born_ns = 900;
    EXPECT_EQ(decoded(encoded(element)).born_ns, 4'900);
  }
}

TEST(ElementWire, SurvivesDamage) {
  Random random(1);
  for (const Element& element : {rows_of(3, random), parcel(), Element::barrier(1'000)})
    damage(encoded(element), [](std::string_view bytes) { contents(decoded(bytes)); });
}

TEST(ElementWire, RefusesTypesThatCannotBe) {
  std::string wide;
  put_type(wide, Type::decimal(10, 99));
  for (const std::string& bytes :
       {wide, std::string(1 << 20, static_cast<char>(TypeKind::Array))}) {
    ByteReader in(bytes);
    EXPECT_THROW(read_type(in), RunError);
  }
}

TEST(Messages, RoundTripAndSurviveDamage) {
  const Probe probe{UINT64_MAX,
                    2,
                    3,
                    "q",
                    0.25,
                    {{{1, 2}, {"plugin"}, 1, 0.5, 0, 0, 0, {{0, 1e6}}, 0}},
                    {{2, 0.1, 0.2, {{7, {1, 0.003}}}}}};
  const Message back = ProbeMessage(ProbeReturn{probe, Refusal{"q", "why", "how"}});
  const auto read =
      std::get<ProbeReturn>(std::get<ProbeMessage>(decode_message(encode_message(back))));
  EXPECT_EQ(read.probe.id, probe.id);
  EXPECT_EQ(read.probe.steps.at(0).inputs, probe.steps[0].inputs);
  EXPECT_EQ(read.probe.bindings.at(0).impacts.at(7).delay, 0.003);
  EXPECT_EQ(read.refusal.value().remedy, "how");

  const Message messages[] = {
      back,
      Orders{.step = 4, .hosts = {1, 2}, .is_last = true, .arrivals = {{1, {{}}}}},
      Pulse{.cues = {{}}, .backlogs = {-5}},
      Progress{.lost = {3}, .trouble = Trouble{Trouble::Kind::CutOff, "text"}},
      SlotStored{.states = {{}}},
      MarkRequest(),
      Loan{.states = {{"stream", {}}}},
      ShedRequest{.to = 3},
      NodeReport{.links = {{1, {0.1, 1e9}}}, .runs = {{.slots = {{}}, .steps = {{}}}}},
      ResultsRequest{.from = 8},
      ResultsReply{.batches = {"a", ""}},
      Referral{.intent = Intent::Resume},
      ReferralReply{.steps = {{}}, .added_cores = 1.5},
  };
  for (const Message& message : messages) {
    SCOPED_TRACE(message.index());
    const std::string bytes = encode_message(message);
    EXPECT_EQ(encode_message(decode_message(bytes)), bytes);
    damage(bytes, decode_message);
  }
}

}  // namespace
}  // namespace weir
