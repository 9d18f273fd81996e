#include "connectors/file/partitioning.h"

#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "base/escapes.h"
#include "base/text.h"
#include "data/column_ops.h"
#include "data/key.h"
#include "formats/scalar_text.h"

namespace weir {
namespace {

constexpr size_t kLongestName = 255;
constexpr size_t kLongestFolder = 2048;

// As Hive does. With `escapes_first`, the first character is spelled out whatever it is.
std::string escape(std::string_view text, bool escapes_first = false) {
  constexpr std::string_view kSpecial = "\"#%'*/:=?\\\x7F{}[]^";
  std::string out;
  for (const unsigned char c : text) {
    const bool is_plain = c >= ' ' && kSpecial.find(static_cast<char>(c)) == std::string_view::npos;
    if (is_plain && !(escapes_first && out.empty())) {
      out += static_cast<char>(c);
    } else {
      append_percent_escape(out, static_cast<char>(c));
    }
  }
  return out;
}

// What follows "<key>=" in the deepest folder that starts so.
std::optional<std::string_view> find_value(std::string_view path, std::string_view key) {
  for (size_t end = path.rfind('/'); end != std::string_view::npos; end = path.rfind('/')) {
    path = path.substr(0, end);
    const std::string_view folder = path.substr(path.rfind('/') + 1);
    const size_t equals = folder.find('=');
    if (equals == std::string_view::npos) continue;
    if (equals_ignoring_case(percent_decoded(folder.substr(0, equals)), key)) {
      return folder.substr(equals + 1);
    }
  }
  return std::nullopt;
}

void refuse_partition_commit(OptionReader& options) {
  for (const std::string prefix : {"sink.partition-commit.", "partition.time-extractor."}) {
    for (const std::string& rest : options.keys_under(prefix)) {
      throw SqlError(options.find(prefix + rest)->key_span,
                     fmt::format("the option '{}{}' is not supported", prefix, printable(rest)),
                     "remove it; each file shows whole once it is committed, but nothing marks a "
                     "partition as complete");
    }
  }
}

}  // namespace

Partitioning::Partitioning(const TableDefinition& table, OptionReader& options)
    : schema_(table.record_schema()),
      keys_(table.partition_columns),
      default_name_(
          escape(options.text("partition.default-name").value_or("__DEFAULT_PARTITION__"))) {
  if (default_name_.empty()) options.reject("partition.default-name", "give a name");
  refuse_partition_commit(options);
  // It changes only how many files there are.
  options.boolean("sink.shuffle-by-partition.enable");
  for (const size_t key : keys_) {
    const StoredColumn& column = table.columns[key];
    if (column.metadata_key || column.type.is_nested() || column.type.is_binary()) {
      throw SqlError(column.span, fmt::format("column {} cannot name a folder", quote(column.name)),
                     "partition by a physical column of text, numbers, dates, times or booleans");
    }
  }
  for (size_t column = 0; column < schema_.size(); ++column) {
    if (std::ranges::count(keys_, column) == 0) fields_.push_back(column);
  }
  if (fields_.empty() && !keys_.empty()) {
    throw SqlError(table.span, "every column is a partition column, so the files would be empty",
                   "leave at least one column out of PARTITIONED BY");
  }
}

Schema Partitioning::file_schema() const {
  Schema schema;
  for (const size_t column : fields_) schema.push_back(schema_[column]);
  return schema;
}

std::optional<size_t> Partitioning::file_field(size_t column) const {
  const auto found = std::ranges::find(fields_, column);
  if (found == fields_.end()) return std::nullopt;
  return found - fields_.begin();
}

std::vector<PartitionRows> Partitioning::split(const Batch& batch) const {
  std::vector<ColumnPtr> key_columns;
  key_columns.reserve(keys_.size());
  for (const size_t key : keys_) key_columns.push_back(batch.columns[key]);
  const ColumnPtr keys = encode_keys(key_columns, batch.rows);

  // NULL and the empty text are two keys with one folder.
  std::unordered_map<std::string_view, size_t> by_key;
  std::unordered_map<std::string, size_t> by_folder;
  std::vector<PartitionRows> parts;
  std::vector<std::vector<uint32_t>> members;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    const auto [known, is_new] = by_key.try_emplace(keys->string_at(row));
    if (is_new) {
      const auto [folder, is_first] = by_folder.try_emplace(folder_of(batch, row), parts.size());
      known->second = folder->second;
      if (is_first) parts.push_back({folder->first});
      members.resize(parts.size());
    }
    members[known->second].push_back(row);
  }

  Batch stored{.rows = batch.rows, .changes = batch.changes};
  for (const size_t column : fields_) stored.columns.push_back(batch.columns[column]);
  for (size_t i = 0; i < parts.size(); ++i) {
    parts[i].rows = parts.size() == 1 ? stored : stored.take(members[i]);
  }
  return parts;
}

std::string Partitioning::folder_of(const Batch& batch, size_t row) const {
  std::string folder;
  for (const size_t key : keys_) {
    const std::string& name = schema_[key].name;
    const Column& column = *batch.columns[key];
    std::string value;
    if (!column.is_null(row)) append_scalar(value, column, row, {.time_separator = 'T'});
    // Readers pass over a folder whose name starts with '.' or '_'.
    const std::string level =
        fmt::format("{}={}", escape(name, name.starts_with('.') || name.starts_with('_')),
                    value.empty() ? default_name_ : escape(value, escape(value) == default_name_));
    if (level.size() > kLongestName || folder.size() + level.size() > kLongestFolder) {
      throw RunError(fmt::format("{} in column {} is too long for the name of a folder",
                                 printable(quote(value)), quote(name)),
                     fmt::format("a name holds {} bytes; shorten the value with SUBSTRING or MD5",
                                 kLongestName));
    }
    folder += folder.empty() ? level : "/" + level;
  }
  return folder;
}

ColumnPtr Partitioning::value_in(std::string_view path, size_t column) const {
  const auto& [name, type] = schema_[column];
  const std::optional<std::string_view> text = find_value(path, name);
  if (!text) {
    throw RunError(fmt::format("the file is in no folder named '{}=<value>'", name),
                   "move it into its partition, or out of the table's path");
  }
  if (*text == default_name_) return null_column(type, 1);
  if (type.is_text()) return string_column(type, percent_decoded(*text), 1);
  ColumnBuilder value(type, 1);
  if (!parse_scalar(type, percent_decoded(*text), add_scalar_row(value), value.text())) {
    throw RunError(
        fmt::format("the folder's value for column {} is no {}", quote(name), type.to_string()),
        "rename the folder; if that name stands for NULL, give it as 'partition.default-name'");
  }
  return value.finish();
}

}  // namespace weir
