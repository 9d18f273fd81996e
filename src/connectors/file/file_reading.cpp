#include "connectors/file/file_reading.h"

#include "data/column_ops.h"

namespace weir {
namespace {

ColumnPtr metadata_value(const FileInfo& file, std::string_view key) {
  if (key == "file.size") return int64_column(Type::bigint(), file.size, 1);
  if (key == "file.modification-time") {
    return int64_column(Type::timestamp_ltz(3), floor_div(file.modified_ns, kNanosPerMilli), 1);
  }
  const size_t start = key == "file.name" ? file.path.rfind('/') + 1 : 0;
  return string_column(Type::string(), std::string_view(file.path).substr(start), 1);
}

}  // namespace

FileReading::FileReading(std::shared_ptr<const Format> format, Unpacking unpacking,
                         std::shared_ptr<const Partitioning> partitioning,
                         const ReadRequest& request)
    : format(std::move(format)),
      unpacking(std::move(unpacking)),
      context(request.context),
      chunk_bytes(request.environment.chunk_bytes),
      remarks(std::make_unique<FileRemarks>(request.context.warn)),
      partitioning_(std::move(partitioning)),
      table_(request.table),
      columns_(request.columns.begin(), request.columns.end()) {
  for (const size_t column : columns_) {
    if (const auto field = partitioning_->file_field(column)) fields.push_back(*field);
  }
}

std::vector<ColumnPtr> FileReading::constants_of(const FileInfo& file) const {
  std::vector<ColumnPtr> constants(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (const std::optional<std::string>& key = table_.columns[columns_[i]].metadata_key) {
      constants[i] = metadata_value(file, *key);
    } else if (!partitioning_->file_field(columns_[i])) {
      constants[i] = partitioning_->value_in(file.path, columns_[i]);
    }
  }
  return constants;
}

Schema file_metadata() {
  return {{"file.path", Type::string()},
          {"file.name", Type::string()},
          {"file.size", Type::bigint()},
          {"file.modification-time", Type::timestamp_ltz(3)}};
}

}  // namespace weir
