#include "formats/json/json_line_reader.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"
#include "formats/bad_value.h"
#include "formats/map_entries.h"
#include "formats/saved/names.h"
#include "formats/saved/western_text.h"
#include "formats/scalar_text.h"

namespace weir {

// The way from a record to a value, spelled out only for a message.
struct JsonLineReader::Path {
  enum class Step { Field, Element, Key };

  const Path* parent = nullptr;
  Step step = Step::Field;
  std::string_view name;
  size_t element = 0;

  std::string to_string() const {
    if (!parent) return std::string(name);
    if (step == Step::Field) return fmt::format("{}.{}", parent->to_string(), name);
    if (step == Step::Element) return fmt::format("{}[{}]", parent->to_string(), element);
    return fmt::format("{}[\"{}\"]", parent->to_string(), printable(name));
  }
};

namespace {

std::string one_object_each(const JsonReadOptions& options) {
  return fmt::format("write one whole JSON object {}",
                     options.framing == Framing::Lines ? "on each line" : "in each message");
}

std::string hint_for_invalid(std::string_view line, const JsonReadOptions& options) {
  const std::string one_each = one_object_each(options);
  if (options.framing == Framing::Messages && line.starts_with('\0')) {
    return fmt::format(
        "it starts as a schema registry's messages do; try '{}format' = 'avro-confluent'",
        options.option_prefix);
  }
  if (line.starts_with("```")) return "remove the code fence around the data";
  if (line.starts_with("//") || line.starts_with("/*") || line.starts_with('#'))
    return "remove the comment, as JSON has none";
  if (!line.starts_with('{')) {
    const bool looks_like_csv = line.find_first_of(",;\t") != line.npos && !line.ends_with(',');
    if (!looks_like_csv) return one_object_each(options);
    return fmt::format("{}, or set '{}format' = 'csv'", one_each, options.option_prefix);
  }
  if (line.ends_with("},")) return fmt::format("{}, with no comma after it", one_each);
  if (line.ends_with('}') && trim(line.substr(0, line.size() - 1)).ends_with(','))
    return "remove the comma after its last field";
  if (!line.ends_with('}')) return fmt::format("it seems to be cut short; {}", one_each);
  return "check its quotes, commas and escapes; names and strings need double quotes, as do NaN "
         "and Infinity";
}

BadRow describe_broken_line(std::string_view line, JsonTree::Status status,
                            const JsonReadOptions& options) {
  line = trim(line);
  const std::string shown = printable(quote(line));
  switch (status) {
    case JsonTree::Status::TooDeep:
      return {.message = fmt::format("the JSON nests more than {} deep", JsonTree::kMaxDepth),
              .hint = "flatten the record"};
    case JsonTree::Status::TrailingText:
      return {.message = fmt::format("{} goes on after its first JSON value", shown),
              .hint = fmt::format("{}, as jq -c . does", one_object_each(options))};
    default:
      return {.message = fmt::format("{} is not a valid JSON object", shown),
              .hint = hint_for_invalid(line, options)};
  }
}

BadRow describe_missing(const JsonTreeNode& object, std::string_view name, std::string_view path,
                        std::string_view option_prefix) {
  std::vector<std::string> names;
  for (const JsonTreeNode* member = object.begin(); member != object.end();
       member = member->end()) {
    names.emplace_back(member->key.text);
  }
  const std::string near = near_miss(name, names);
  return {.message = fmt::format("the field {} is missing", quote(path)),
          .hint = near.empty()
                      ? fmt::format("remove '{}json.fail-on-missing-field' to read it as NULL",
                                    option_prefix)
                      : near};
}

bool is_array_of_objects(const JsonTreeNode& node) {
  for (const JsonTreeNode* child = node.begin(); child != node.end(); child = child->end()) {
    if (child->value.kind != JsonKind::Object) return false;
  }
  return true;
}

}  // namespace

BadRow JsonLineReader::describe_bad_node(const JsonTreeNode& node, std::string_view path,
                                         const Type& type) const {
  std::string scratch;
  const std::string_view text = unescape(node.value, scratch);
  BadRow reason = options_.conventions && node.value.kind == JsonKind::String
                      ? options_.conventions->describe(text, path, type)
                      : describe_bad_value(text, path, type);
  if (type.is_text()) {
    if (is_valid_utf8(node.value.text)) {
      reason.message = fmt::format("{} in column {} has half of a surrogate pair",
                                   printable(quote(node.value.text)), quote(path));
      reason.hint = R"(an escape from \uD800 to \uDBFF needs one from \uDC00 to \uDFFF after it)";
    }
  } else if (node.is_container()) {
    reason.hint = fmt::format("declare it as {}, or as STRING to keep the JSON text",
                              node.value.kind == JsonKind::Array ? "an ARRAY" : "a ROW or MAP");
  }
  return reason;
}

template <typename Describe>
void JsonLineReader::note_bad_field(Describe describe) {
  row_is_bad_ = true;
  if (std::exchange(needs_reason_, false)) reason_ = describe();
}

void JsonLineReader::read(std::string_view line, RecordStart start, ChunkBuilder& out) {
  if (line.find_first_not_of(" \t\r") == line.npos) return;
  if (options_.skips_null && trim(line) == "null") return;
  if (std::optional<std::string> converted = from_western(line, options_.western)) {
    saw_western_text_ = true;
    converted_line_ = converted->append(Buffer::kPadding, '\n');
    line = std::string_view(converted_line_).substr(0, converted_line_.size() - Buffer::kPadding);
  }
  JsonTree::Status status = tree_.parse(line);
  if (status == JsonTree::Status::Ok) {
    const JsonTreeNode& root = tree_.root();
    if (root.value.kind == JsonKind::Object) return read_records(&root, root.end(), start, out);
    if (is_array_of_objects(root)) return read_records(root.begin(), root.end(), start, out);
    status = JsonTree::Status::Invalid;
  }
  out.skip(start, out.needs_reason() ? describe_broken_line(line, status, options_) : BadRow());
}

void JsonLineReader::read_records(const JsonTreeNode* begin, const JsonTreeNode* end,
                                  RecordStart start, ChunkBuilder& out) {
  const size_t first_row = out.rows().size();
  std::vector<uint32_t> bad_rows;
  needs_reason_ = out.needs_reason();
  for (const JsonTreeNode* record = begin; record != end; record = record->end()) {
    row_is_bad_ = false;
    out.mark_line(out.rows().size(), start.line);
    read_row(*record, out.rows(), nullptr);
    if (row_is_bad_) bad_rows.push_back(out.rows().size() - 1);
  }
  if (!bad_rows.empty()) out.nulled(bad_rows, first_row, start, std::exchange(reason_, {}));
}

void JsonLineReader::read_value(const JsonTreeNode& node, ColumnBuilder& column, const Path& path) {
  const Type& type = column.type();
  const JsonKind kind = node.value.kind;
  if (kind == JsonKind::Null) {
    column.append_null();
  } else if (!type.is_nested()) {
    read_scalar(node, column, path);
  } else if (type.kind() == TypeKind::Array && kind == JsonKind::Array) {
    read_array(node, column, path);
  } else if (type.kind() == TypeKind::Map && kind == JsonKind::Object) {
    read_map(node, column, path);
  } else if (type.kind() == TypeKind::Row && kind == JsonKind::Object) {
    read_row(node, column, &path);
  } else {
    column.append_null();
    note_bad_field([&] { return describe_bad_node(node, path.to_string(), type); });
  }
}

void JsonLineReader::read_scalar(const JsonTreeNode& node, ColumnBuilder& column,
                                 const Path& path) {
  const Type& type = column.type();
  void* value = add_scalar_row(column);
  if (!node.is_container()) {
    const bool is_refused = options_.fail_on_fraction && loses_fraction(type, node.value);
    if (!is_refused && convert_json_scalar(type, node.value, value, column.text())) return;
    if (options_.conventions && node.value.kind == JsonKind::String && !type.is_text()) {
      const Conventions::Outcome outcome =
          options_.conventions->read(type, unescape(node.value, scratch_), value, column.text());
      if (outcome == Conventions::Outcome::Blank) column.set_null(column.size() - 1);
      if (outcome != Conventions::Outcome::Bad) return;
    }
  } else if (type.is_text()) {
    scratch_.clear();
    append_compact_json(scratch_, node);
    if (parse_scalar(type, scratch_, value, column.text())) return;
  }
  column.set_null(column.size() - 1);
  note_bad_field([&] { return describe_bad_node(node, path.to_string(), type); });
}

void JsonLineReader::read_array(const JsonTreeNode& array, ColumnBuilder& column,
                                const Path& path) {
  Path inner{.parent = &path, .step = Path::Step::Element};
  for (const JsonTreeNode* element = array.begin(); element != array.end();
       element = element->end()) {
    ++inner.element;
    read_value(*element, column.child(0), inner);
  }
  column.close_row();
}

void JsonLineReader::read_map(const JsonTreeNode& object, ColumnBuilder& column, const Path& path) {
  ColumnBuilder& pairs = column.child(0);
  ColumnBuilder& keys = pairs.child(0);
  using Entry = MapEntry<JsonTreeNode>;
  std::vector<Entry> entries;
  for (const JsonTreeNode* member = object.begin(); member != object.end();
       member = member->end()) {
    Entry& entry = entries.emplace_back(Entry{.value = member});
    if (convert_json_scalar(keys.type(), member->key, &entry.key, keys.text())) continue;
    column.append_null();
    note_bad_field(
        [&] { return describe_bad_node({.value = member->key}, path.to_string(), keys.type()); });
    return;
  }
  entries.resize(settle_entries(std::span(entries)));
  for (const Entry& entry : entries) {
    keys.append(entry.key);
    read_value(*entry.value, pairs.child(1), {&path, Path::Step::Key, entry.key.view()});
    pairs.close_row();
  }
  column.close_row();
}

void JsonLineReader::read_row(const JsonTreeNode& object, ColumnBuilder& column, const Path* path) {
  const Schema& fields = column.type().fields();
  const size_t base = members_.size();
  members_.resize(base + fields.size());
  match_members(object, fields, members_.data() + base);
  for (size_t i = 0; i < fields.size(); ++i) {
    const Path inner{.parent = path, .name = fields[i].name};
    if (const JsonTreeNode* member = members_[base + i]) {
      read_value(*member, column.child(i), inner);
      continue;
    }
    column.child(i).append_null();
    if (options_.fail_on_missing_field) {
      note_bad_field([&] {
        return describe_missing(object, inner.name, inner.to_string(), options_.option_prefix);
      });
    }
  }
  members_.resize(base);
  column.close_row();
}

}  // namespace weir
