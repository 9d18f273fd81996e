#include "formats/json/json_walker.h"

#include <bit>

#include "formats/json/quick_values.h"

namespace weir {
namespace {

size_t hash_of(const StringView& name) {
  constexpr uint64_t kOdd = 0x9E3779B97F4A7C15;
  const uint64_t last =
      name.is_inline() ? name.tail()
                       : load_unaligned<uint64_t>(name.data() + name.size() - sizeof(uint64_t));
  return (name.head() * kOdd + last) * kOdd >> 40;
}

[[gnu::always_inline]] inline const char* skip_space(const char* at) {
  return *at > ' ' ? at : skip_json_space(at);
}

// The closing quote of a name that has no escapes.
[[gnu::always_inline]] inline const char* end_of_name(const char* at) {
  if (const char* end = end_of_plain_string(at)) [[likely]]
    return end;
  JsonToken name;
  const char* end = *at == '"' ? scan_json_scalar(at, name) : nullptr;
  return end && !name.has_escapes ? end - 1 : nullptr;
}

}  // namespace

std::optional<JsonWalker> JsonWalker::make(StagedColumn& row, const JsonReadOptions& options) {
  JsonWalker walker(options.fail_on_missing_field);
  if (!options.learn_shapes || !walker.add_object(row, 0)) return std::nullopt;
  return walker;
}

bool JsonWalker::add_object(StagedColumn& row, int depth) {
  if (row.type().kind() != TypeKind::Row || depth == kMostQuickDepth) return false;
  const Schema& fields = row.type().fields();
  Object object{.places = std::vector<uint32_t>(std::bit_ceil(8 * fields.size() + 32))};
  for (size_t i = 0; i < fields.size(); ++i) {
    Member member{StringView(fields[i].name), &row.child(i), OtherScalar()};
    const Type& type = fields[i].type;
    if (type.is_nested()) {
      if (!add_object(row.child(i), depth + 1)) return false;
      member.reader = Inner{objects_.size() - 1};
    } else if (type.is_text()) {
      member.reader = Text();
    } else {
      visit_quick_reader(type, [&](auto quick) { member.reader = quick; });
    }
    size_t place = hash_of(member.name);
    while (object.places[place &= object.places.size() - 1] != 0) ++place;
    object.members.push_back(member);
    object.places[place] = object.members.size();
  }
  objects_.push_back(std::move(object));
  return true;
}

inline JsonWalker::Member* JsonWalker::Object::find(const StringView& name) {
  for (size_t place = hash_of(name);; ++place) {
    const uint32_t number = places[place & (places.size() - 1)];
    if (number == 0) return nullptr;
    if (members[number - 1].name == name) return &members[number - 1];
  }
}

bool JsonWalker::read(const char* at, uint32_t line) {
  at = read_object(skip_space(at), objects_.back(), line);
  return at && *skip_space(at) == '\n';
}

const char* JsonWalker::read_object(const char* at, Object& object, uint32_t line) {
  if (*at != '{') return nullptr;
  const uint64_t visit = ++object.visits;
  size_t found = 0;
  at = skip_space(at + 1);
  for (bool has_more = *at != '}'; has_more;) {
    const char* quote = end_of_name(at);
    if (!quote) return nullptr;
    Member* member = object.find(StringView::from_padded(at + 1, quote - at - 1));
    at = skip_space(quote + 1);
    if (*at != ':') return nullptr;
    at = skip_space(at + 1);
    if (member) {
      if (std::exchange(member->last_visit, visit) == visit) return nullptr;
      ++found;
      at = read_value(at, *member, line);
    } else {
      at = *at == '"' ? skip_value(at) : skip_integer(at);
    }
    if (!at) return nullptr;
    at = skip_space(at);
    has_more = *at == ',';
    if (has_more) at = skip_space(at + 1);
  }
  if (*at != '}') return nullptr;
  if (found == object.members.size()) return at + 1;
  if (needs_all_fields_) return nullptr;
  for (const Member& member : object.members) {
    if (member.last_visit != visit) member.column->set_null(line);
  }
  return at + 1;
}

inline const char* JsonWalker::read_value(const char* at, const Member& member, uint32_t line) {
  StagedColumn& column = *member.column;
  const auto read = [&]<typename Reader>(Reader reader) -> const char* {
    if constexpr (std::is_same_v<Reader, Text>) {
      bool points_into_text = false;
      const char* end =
          stage_string(at, column, line, column.values<StringView>()[line], points_into_text);
      if (points_into_text) column.retain_text();
      return end;
    } else if constexpr (std::is_same_v<Reader, OtherScalar>) {
      return stage_scalar(at, column, line);
    } else if constexpr (std::is_same_v<Reader, Inner>) {
      return *at == 'n' ? stage_scalar(at, column, line)
                        : read_object(at, objects_[reader.object], line);
    } else {
      return stage_number(at, column, line, column.values<typename Reader::Value>()[line], reader);
    }
  };
  return std::visit(read, member.reader);
}

}  // namespace weir
