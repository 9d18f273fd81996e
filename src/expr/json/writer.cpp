#include "expr/json/writer.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/escapes.h"
#include "data/format_value.h"
#include "data/parse_value.h"
#include "expr/type_rules.h"

namespace weir {

using Text = std::string_view;
using Kind = JsonNode::Kind;

// Keeps every digit. An exponent appears if zeros would have to be added, or six in front.
void JsonWriter::add_real(Text number) {
  const size_t mark = std::min(number.find_first_of("eE"), number.size());
  const size_t point = std::min(number.find('.'), mark);
  const int64_t shift = mark < number.size() ? *parse_integer(number.substr(mark + 1)) : 0;
  const int64_t scale = static_cast<int64_t>(mark - point - (point < mark)) - shift;
  digits_.clear();
  for (const char c : number.substr(0, mark)) {
    if (c > '0' || (c == '0' && !digits_.empty())) digits_ += c;
  }
  if (digits_.empty()) {
    digits_ = "0";
  } else if (number[0] == '-') {
    text_ += '-';
  }
  const int64_t exponent = std::ssize(digits_) - 1 - scale;
  if (scale >= 0 && exponent >= -6) {
    if (exponent < 0) digits_.insert(0, -exponent, '0');
    if (scale > 0) digits_.insert(digits_.size() - scale, 1, '.');
    text_ += digits_;
    return;
  }
  if (digits_.size() > 1) digits_.insert(1, 1, '.');
  text_.append(digits_).append(exponent < 0 ? "E" : "E+");
  append_integer(text_, exponent);
}

void JsonWriter::add_unquoted(const JsonNode& node) {
  if (node.kind != Kind::String) return add_node(node);
  text_ += node.text;
}

void JsonWriter::add_node(const JsonNode& node) {
  if (node.kind == Kind::String) return append_json_string(text_, node.text);
  if (node.kind == Kind::Real) return add_real(node.text);
  if (node.is_scalar()) return add_verbatim(node.text == "-0" ? "0" : node.text);
  const bool is_object = node.kind == Kind::Object;
  const size_t start = nodes_.size();
  append_children(nodes_, node, MemberOrder::ByKey);
  text_ += is_object ? '{' : '[';
  for (size_t i = start; i < nodes_.size(); ++i) {
    if (i > start) text_ += ',';
    if (is_object) {
      append_json_string(text_, nodes_[i]->key);
      text_ += ':';
    }
    add_node(*nodes_[i]);
  }
  text_ += is_object ? '}' : ']';
  nodes_.resize(start);
}

bool JsonWriter::can_write(const Type& type) {
  if (is_interval(type) || (type.kind() == TypeKind::Map && !type.map_key().is_text()))
    return false;
  return std::ranges::all_of(type.fields(), can_write, &Field::type);
}

void JsonWriter::add_cell(Cell value) {
  const Type& type = value.type();
  if (value.is_null()) return add_verbatim("null");
  if (type.is_nested()) return add_nested(value);
  if (type.is_text()) return append_json_string(text_, value.text());
  if (type.is_integer()) return append_integer(text_, value.integer());
  if (type.kind() == TypeKind::Boolean) return add_verbatim(value.boolean() ? "true" : "false");
  scalar_.clear();
  if (type.is_floating()) {
    append_double(scalar_, value.floating());
  } else if (type.is_binary()) {
    scalar_.clear();
    append_base64(scalar_, value.text());
  } else if (type.is_timestamp()) {
    const Moment time = value.moment();
    append_timestamp(scalar_, time.millis, time.nanos_of_milli, kShortestFraction, 'T');
    if (type.kind() == TypeKind::TimestampLtz) scalar_ += 'Z';
  } else {
    append_cell(scalar_, value, TimeZone());
  }
  const bool is_number = type.is_floating() ? std::isfinite(value.floating()) : type.is_numeric();
  is_number ? add_real(scalar_) : append_json_string(text_, scalar_);
}

void JsonWriter::add_nested(Cell value) {
  const Type& type = value.type();
  if (type.kind() == TypeKind::Array) {
    text_ += '[';
    for (size_t i = 0; i < value.elements().size(); ++i) {
      if (i > 0) text_ += ',';
      add_cell(value.elements()[i]);
    }
    text_ += ']';
    return;
  }
  const size_t opened = open_object();
  if (type.kind() == TypeKind::Row) {
    const Schema& fields = type.fields();
    for (size_t i = 0; i < fields.size(); ++i) note_member(fields[i].name, value.field(i));
  } else {
    for (size_t i = 0; i < value.elements().size(); ++i) {
      const Cell key = value.elements()[i].field(0);
      note_member(key.is_null() ? "null" : key.text(), value.elements()[i].field(1));
    }
  }
  close_object(opened, Values::AreCells);
}

void JsonWriter::note_member(Text key, Cell value) {
  members_.push_back({key, members_.size(), value});
}

void JsonWriter::close_object(size_t opened, Values values) {
  std::ranges::sort(std::span(members_).subspan(opened), [](const Member& a, const Member& b) {
    return std::tie(a.key, a.position) < std::tie(b.key, b.position);
  });
  text_ += '{';
  bool started = false;
  for (size_t i = opened; i < members_.size(); ++i) {
    const Member member = members_[i];
    if (i + 1 < members_.size() && members_[i + 1].key == member.key) continue;
    if (std::exchange(started, true)) text_ += ',';
    append_json_string(text_, member.key);
    text_ += ':';
    const bool is_json = values == Values::AreJson && !member.value.is_null();
    is_json ? add_verbatim(member.value.text()) : add_cell(member.value);
  }
  text_ += '}';
  members_.resize(opened);
}

}  // namespace weir
