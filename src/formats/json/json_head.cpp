#include "formats/json/json_head.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "data/parse_value.h"
#include "formats/saved/conventions.h"
#include "formats/saved/names.h"

namespace weir {
namespace {

constexpr size_t kMostUndeclared = 200;

}  // namespace

JsonHead::Place::Place(const Type& type) : type(type) {
  if (type.kind() != TypeKind::Row && type.kind() != TypeKind::Array) return;
  for (const Field& field : type.fields()) inner.emplace_back(field.type);
}

JsonHead::JsonHead(const Type& declared, Western western) : root_(declared), western_(western) {}

void JsonHead::read(std::string_view lines) {
  JsonTree tree;
  std::string padded;
  while (!lines.empty() && !(root_.has_object && is_settled(root_))) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    padded = from_western(line, western_).value_or(std::string(line));
    const size_t size = padded.size();
    padded.append(Buffer::kPadding, '\n');
    if (!trim(line).empty() && tree.parse({padded.data(), size}) == JsonTree::Status::Ok)
      add(tree.root(), root_);
  }
}

void JsonHead::add(const JsonTreeNode& node, Place& place) {
  place.is_present = true;
  const JsonKind kind = node.value.kind;
  if (kind == JsonKind::Object && place.type.kind() == TypeKind::Row) {
    add_members(node, place);
  } else if (kind == JsonKind::Array && place.type.kind() == TypeKind::Array) {
    for (const JsonTreeNode* element = node.begin(); element != node.end();
         element = element->end())
      add(*element, place.inner[0]);
  } else if (kind == JsonKind::String && holds_dates(place.type)) {
    std::string scratch;
    const std::string_view text = trim(unescape(node.value, scratch));
    if (parse_timestamp(text)) {
      place.has_standard_date = true;
    } else {
      orders_.add(respell_date(text, kAnyOrder));
    }
  }
}

void JsonHead::add_members(const JsonTreeNode& object, Place& row) {
  row.has_object = true;
  const Schema& fields = row.type.fields();
  std::vector<const JsonTreeNode*> members(fields.size());
  match_members(object, fields, members.data());
  for (size_t i = 0; i < fields.size(); ++i) {
    if (members[i]) add(*members[i], row.inner[i]);
  }
  if (std::ranges::all_of(row.inner, &Place::is_present)) return;
  std::string scratch;
  for (const JsonTreeNode* member = object.begin();
       member != object.end() && row.undeclared.size() < kMostUndeclared; member = member->end()) {
    const std::string_view name = unescape(member->key, scratch);
    if (std::ranges::count(row.undeclared, name) == 0 && !find_field(fields, name))
      row.undeclared.emplace_back(name);
  }
}

bool JsonHead::is_settled(const Place& place) {
  if (holds_dates(place.type)) return place.has_standard_date;
  return place.is_present && std::ranges::all_of(place.inner, is_settled);
}

std::optional<std::vector<AbsentField>> JsonHead::absent(std::span<const std::string> row_path,
                                                         std::span<const size_t> wanted) const {
  const Place* row = &root_;
  for (const std::string& name : row_path) row = &row->inner[*find_field(row->type.fields(), name)];
  if (!row->has_object) return std::nullopt;
  std::vector<AbsentField> absent;
  for (size_t i = 0; i < wanted.size(); ++i) add_absent(*row, wanted[i], {.path = {i}}, absent);
  return absent;
}

// `found` has the field's path, and the name of its ROW.
void JsonHead::add_absent(const Place& row, size_t field, AbsentField found,
                          std::vector<AbsentField>& absent) {
  const std::string& name = row.type.fields()[field].name;
  found.name += found.name.empty() ? name : "." + name;
  const Place& place = row.inner[field];
  if (!place.is_present) {
    found.hint = near_miss(name, row.undeclared);
    found.has_near_miss = !found.hint.empty();
    if (!found.has_near_miss && !row.undeclared.empty())
      found.hint =
          fmt::format("the fields that are not declared are {}", list_names(row.undeclared));
    absent.push_back(std::move(found));
    return;
  }
  for (size_t i = 0; place.has_object && i < place.inner.size(); ++i) {
    AbsentField deeper = found;
    deeper.path.push_back(i);
    add_absent(place, i, std::move(deeper), absent);
  }
}

}  // namespace weir
