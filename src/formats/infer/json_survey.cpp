#include "formats/infer/json_survey.h"

#include <algorithm>
#include <optional>

#include "formats/scalar_text.h"

namespace weir {
namespace {

// What is beyond these is kept as JSON text. They are well within what a script may declare.
constexpr int kDeepest = 32;
constexpr size_t kMostMembers = 2'000;

size_t field_count(const Type& type) {
  size_t count = 0;
  for (const Field& field : type.fields()) count += 1 + field_count(field.type);
  return count;
}

}  // namespace

bool JsonSurvey::add(const JsonTreeNode& node, SpellingSurvey& spelling, int depth) {
  std::string scratch;
  const JsonKind kind = node.value.kind;
  if (kind == JsonKind::Null) return true;
  if (kind == JsonKind::String || (node.is_container() && depth == kDeepest)) {
    const std::string_view text =
        node.is_container() ? node.value.text : unescape(node.value, scratch);
    scalars_.add_string(text, spelling);
    return is_valid_utf8(text);
  }
  if (!node.is_container()) {
    scalars_.add_bare(node.value.text);
    return true;
  }
  ++(kind == JsonKind::Array ? arrays_ : objects_);
  if (kind == JsonKind::Array) elements_.resize(1);
  bool is_readable = true;
  size_t likely = 0;
  for (const JsonTreeNode* child = node.begin(); child != node.end(); child = child->end()) {
    const std::string_view name = kind == JsonKind::Array ? "" : unescape(child->key, scratch);
    JsonSurvey* survey = kind == JsonKind::Array ? elements_.data() : member(name, likely);
    is_readable &= is_valid_utf8(name);
    if (survey) is_readable &= survey->add(*child, spelling, depth + 1);
  }
  return is_readable;
}

JsonSurvey* JsonSurvey::member(std::string_view name, size_t& likely) {
  if (likely >= names_.size() || names_[likely] != name) {
    const auto known = places_.find(name);
    likely = known == places_.end() ? names_.size() : known->second;
  }
  if (likely == kMostMembers) {
    has_more_members_ = true;
    return nullptr;
  }
  if (likely == names_.size()) {
    places_.emplace(names_.emplace_back(name), likely);
    members_.emplace_back();
  }
  return &members_[likely++];
}

void JsonSurvey::start_file() {
  scalars_.start_file();
  for (JsonSurvey& member : members_) member.start_file();
}

bool JsonSurvey::leaves_out_fields() const {
  return has_more_members_ || !std::ranges::all_of(names_, is_usable_name);
}

// Then there are many keys, and each object has few of them.
bool JsonSurvey::has_keys_as_data() const {
  constexpr size_t kManyKeys = 100;
  constexpr uint64_t kSparse = 10;
  uint64_t present = 0;
  for (const JsonSurvey& member : members_) present += member.values();
  return members_.size() > kManyKeys && present * kSparse < objects_ * members_.size();
}

Type JsonSurvey::common_member_type() const {
  std::optional<Type> common;
  for (const JsonSurvey& member : members_) {
    if (member.values() == 0) continue;
    const Type type = member.type();
    if (!common || type == *common) {
      common = type;
    } else {
      common = type.is_numeric() && common->is_numeric() ? Type::float64() : Type::string();
    }
  }
  return common.value_or(Type::string());
}

Schema JsonSurvey::fields() const {
  Schema fields;
  for (size_t i = 0; i < names_.size(); ++i) {
    if (is_usable_name(names_[i])) fields.push_back({names_[i], members_[i].type()});
  }
  return fields;
}

Type JsonSurvey::type() const {
  if (scalars_.values() == values()) return scalars_.type();
  if (arrays_ == values()) return Type::array(elements_[0].type());
  if (objects_ != values()) return Type::string();
  const bool is_map = members_.empty() || leaves_out_fields() || has_keys_as_data();
  const Type type = is_map ? Type::map(Type::string(), common_member_type()) : Type::row(fields());
  return field_count(type) <= kMostMembers ? type : Type::string();
}

void JsonSurvey::report(const std::vector<std::string>& path, uint64_t records,
                        TableGuess& table) const {
  for (size_t i = 0; i < names_.size(); ++i) {
    if (!is_usable_name(names_[i])) continue;
    const JsonSurvey& member = members_[i];
    std::vector<std::string> below = path;
    below.push_back(names_[i]);
    if (member.scalars_.values() == member.values()) {
      member.scalars_.offer_as_time(std::move(below), records, table.times);
      if (const std::optional<std::string> text = member.scalars_.stray_text()) {
        table.notes.push_back(stray_text_note(names_[i], *text));
      }
    } else if (member.type().kind() == TypeKind::Row) {
      member.report(below, records, table);
    }
  }
}

}  // namespace weir
