#include "formats/json/json_encoder.h"

#include <cmath>

#include "base/error.h"
#include "base/escapes.h"
#include "data/format_value.h"
#include "formats/json/json_token.h"

namespace weir {
namespace {

bool is_written_as_string(const Column& column, size_t row) {
  const Type& type = column.type();
  if (type.is_floating()) return !std::isfinite(column.values<double>()[row]);
  return type.kind() >= TypeKind::Char && type.kind() <= TypeKind::TimestampLtz;
}

// Ends a list in which each item, if there was one, was followed by a comma.
void close_list(std::string& out, char closer) {
  if (out.back() == ',') {
    out.back() = closer;
  } else {
    out += closer;
  }
}

// Returns false if the entry is to be left out.
bool append_key(std::string& out, const Column& keys, size_t row, const JsonWriteOptions& options) {
  if (keys.is_null(row)) {
    if (options.null_key == JsonWriteOptions::NullKey::Drop) return false;
    if (options.null_key == JsonWriteOptions::NullKey::Fail) {
      throw RunError("a MAP with a NULL key cannot be written as JSON",
                     "set '" + options.null_key_option + "' to 'DROP' or 'LITERAL'");
    }
    append_json_string(out, options.null_key_literal);
  } else if (is_written_as_string(keys, row)) {
    append_json(out, keys, row, options);
  } else {
    std::string key;
    append_json(key, keys, row, options);
    append_json_string(out, key);
  }
  out += ':';
  return true;
}

void append_list(std::string& out, const Column& column, size_t row,
                 const JsonWriteOptions& options) {
  const bool is_map = column.type().kind() == TypeKind::Map;
  const Column& elements = *column.child(0);
  const ListRange range = column.values<ListRange>()[row];
  out += is_map ? '{' : '[';
  for (size_t i = range.offset; i < range.offset + range.size; ++i) {
    if (is_map && !append_key(out, *elements.child(0), i, options)) continue;
    append_json(out, is_map ? *elements.child(1) : elements, i, options);
    out += ',';
  }
  close_list(out, is_map ? '}' : ']');
}

void append_row(std::string& out, const Column& column, size_t row,
                const JsonWriteOptions& options) {
  const Schema& fields = column.type().fields();
  out += '{';
  for (size_t i = 0; i < fields.size(); ++i) {
    if (options.omit_null_fields && column.child(i)->is_null(row)) continue;
    append_json_string(out, fields[i].name);
    out += ':';
    append_json(out, *column.child(i), row, options);
    out += ',';
  }
  close_list(out, '}');
}

class JsonEncoder final : public Encoder {
 public:
  JsonEncoder(const Schema& schema, JsonWriteOptions options, JsonFrames frames)
      : options_(std::move(options)), frames_(std::move(frames)) {
    for (JsonFrame& frame : frames_) frame.before += '{';
    for (const Field& field : schema) {
      append_json_string(keys_.emplace_back(), field.name);
      keys_.back() += ':';
    }
  }

  void encode(const Batch& batch, std::string& out) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      const JsonFrame& frame = frames_[static_cast<size_t>(batch.change(row))];
      out += frame.before;
      for (size_t i = 0; i < keys_.size(); ++i) {
        const Column& column = *batch.columns[i];
        if (options_.omit_null_fields && column.is_null(row)) continue;
        out += keys_[i];
        append_json(out, column, row, options_);
        out += ',';
      }
      close_list(out, '}');
      out += frame.after;
    }
  }

 private:
  JsonWriteOptions options_;
  JsonFrames frames_;
  std::vector<std::string> keys_;  // Each quoted, with its colon.
};

}  // namespace

void append_json(std::string& out, const Column& column, size_t row,
                 const JsonWriteOptions& options) {
  const Type& type = column.type();
  if (column.is_null(row)) {
    out += "null";
  } else if (type.is_integer()) {
    append_integer(out, column.values<int64_t>()[row]);
  } else if (type.is_text()) {
    append_json_string(out, column.string_at(row));
  } else if (type.kind() == TypeKind::Row) {
    append_row(out, column, row, options);
  } else if (type.is_nested()) {
    append_list(out, column, row, options);
  } else {
    const bool quoted = is_written_as_string(column, row);
    if (quoted) out += '"';
    append_scalar(out, column, row, options.style);
    if (quoted) out += '"';
  }
}

std::unique_ptr<Encoder> make_json_encoder(const Schema& schema, JsonWriteOptions options,
                                           JsonFrames frames) {
  return std::make_unique<JsonEncoder>(schema, std::move(options), std::move(frames));
}

}  // namespace weir
