#include "formats/json/json_tree.h"

#include <algorithm>
#include <cmath>

#include <simdjson.h>

#include "base/escapes.h"
#include "data/format_value.h"
#include "data/parse_value.h"

namespace weir {

namespace ondemand = simdjson::ondemand;

// simdjson checks the structure, and the tokens are then read from the line itself. It is shown a
// copy without control characters or bytes outside ASCII, for which it would refuse the whole line:
// Flink allows the first in strings, and broken UTF-8 should spoil only its own field.
class JsonTree::Parser {
 public:
  explicit Parser(std::vector<JsonTreeNode>& nodes) : nodes_(nodes) {}

  Status parse(std::string_view line) {
    line_ = line;
    too_deep_ = false;
    nodes_.clear();
    make_masked_copy();
    ondemand::document document;
    if (parser_.iterate(masked_.data(), line.size(), masked_.size()).get(document) ||
        !add_container(document, skip_json_space(line.data()), {}, 0)) {
      return too_deep_ ? Status::TooDeep : Status::Invalid;
    }
    const bool at_end = document.current_location().error() == simdjson::OUT_OF_BOUNDS;
    return at_end ? Status::Ok : Status::TrailingText;
  }

 private:
  void make_masked_copy() {
    masked_.resize(line_.size() + simdjson::SIMDJSON_PADDING);
    for (size_t i = 0; i < line_.size(); i += kWideBytes) {
      const auto bytes = load_unaligned<WideBytes>(line_.data() + i);
      const WideBytes mask = ((bytes == '\t') | (bytes == '\r')) ? int8_t{' '} : int8_t{'?'};
      const WideBytes masked = bytes < ' ' ? mask : bytes;
      std::memcpy(&masked_[i], &masked, kWideBytes);
    }
    std::memset(&masked_[line_.size()], ' ', simdjson::SIMDJSON_PADDING);
  }

  const char* in_line(const char* masked) const { return line_.data() + (masked - masked_.data()); }

  bool add_value(ondemand::value value, const JsonToken& key, int depth) {
    const std::string_view raw = value.raw_json_token();
    if (raw.data() >= masked_.data() + line_.size()) return false;
    const char* start = in_line(raw.data());
    if (*start == '{' || *start == '[') return add_container(value, start, key, depth);
    if (*start == '"' && value.get_raw_json_string().error()) return false;

    JsonTreeNode& node = nodes_.emplace_back(JsonTreeNode{.key = key});
    last_end_ = scan_json_scalar(start, node.value);
    return last_end_ && skip_json_space(last_end_) == start + raw.size();
  }

  template <typename Source>
  bool add_container(Source& source, const char* start, const JsonToken& key, int depth) {
    too_deep_ = depth == kMaxDepth;
    if (too_deep_) return false;
    const size_t index = nodes_.size();
    nodes_.push_back({.key = key});
    last_end_ = start + 1;
    const bool is_object = *start == '{';
    if (!(is_object ? add_members(source, depth + 1) : add_elements(source, depth + 1))) {
      return false;
    }
    last_end_ = skip_json_space(last_end_) + 1;
    nodes_[index].descendants = nodes_.size() - index - 1;
    nodes_[index].value = {.kind = is_object ? JsonKind::Object : JsonKind::Array,
                           .text = {start, last_end_}};
    return true;
  }

  template <typename Source>
  bool add_members(Source& source, int depth) {
    ondemand::object object;
    if (source.get_object().get(object)) return false;
    for (auto member : object) {
      ondemand::field field;
      JsonToken key;
      if (std::move(member).get(field)) return false;
      if (!scan_json_scalar(in_line(field.key().raw()) - 1, key)) return false;
      if (!add_value(field.value(), key, depth)) return false;
    }
    return true;
  }

  template <typename Source>
  bool add_elements(Source& source, int depth) {
    ondemand::array array;
    if (source.get_array().get(array)) return false;
    for (auto element : array) {
      ondemand::value value;
      if (std::move(element).get(value) || !add_value(value, {}, depth)) return false;
    }
    return true;
  }

  std::vector<JsonTreeNode>& nodes_;
  ondemand::parser parser_;
  std::string_view line_;
  std::string masked_;
  const char* last_end_ = nullptr;  // Of the latest token.
  bool too_deep_ = false;
};

JsonTree::JsonTree() { parser_ = std::make_unique<Parser>(nodes_); }

JsonTree::~JsonTree() = default;

JsonTree::Status JsonTree::parse(std::string_view line) { return parser_->parse(line); }

void match_members(const JsonTreeNode& object, const Schema& fields, const JsonTreeNode** members) {
  std::fill_n(members, fields.size(), nullptr);
  std::string scratch;
  size_t field = 0;  // The search goes on from the last match, as the orders often agree.
  for (const JsonTreeNode* member = object.begin(); member != object.end();
       member = member->end()) {
    const std::string_view name = unescape(member->key, scratch);
    for (size_t tries = 0; tries < fields.size(); ++tries) {
      const size_t tried = field;
      field = field + 1 == fields.size() ? 0 : field + 1;
      if (fields[tried].name != name) continue;
      members[tried] = member;
      break;
    }
  }
}

void append_compact_json(std::string& out, const JsonTreeNode& node) {
  std::string scratch;
  if (node.value.kind == JsonKind::String) {
    append_json_string(out, unescape(node.value, scratch));
  } else if (node.value.kind == JsonKind::Real && std::isfinite(*parse_double(node.value.text))) {
    append_double(out, *parse_double(node.value.text));
  } else if (!node.is_container()) {
    out += node.value.text;
  } else {
    out += node.value.text.front();
    for (const JsonTreeNode* child = node.begin(); child != node.end(); child = child->end()) {
      if (child != node.begin()) out += ',';
      if (node.value.kind == JsonKind::Object) {
        append_json_string(out, unescape(child->key, scratch));
        out += ':';
      }
      append_compact_json(out, *child);
    }
    out += node.value.text.back();
  }
}

}  // namespace weir
