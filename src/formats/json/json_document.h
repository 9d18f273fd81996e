#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/chunk_builder.h"

// JSON whose records do not have a line each: an array of them, or pretty-printed objects.
namespace weir {

// Whether an input that starts so is such a document. Gives nothing if it needs more text.
std::optional<bool> is_json_document(std::string_view text, bool ends_input);

bool starts_array(std::string_view text);

// Records of a document, each put on a line of its own.
struct DocumentLines {
  // Takes those that start before `limit` and end within `text`, which starts between two records.
  // Of an array it leaves something until that is closed, so that one cut short is always noticed.
  DocumentLines(std::string_view text, size_t limit, bool ends_input, bool is_array);

  Buffer buffer;
  std::string_view lines;
  std::vector<RecordStart> starts;  // Of each, in the document.
  RecordStart next;                 // Of what was not taken.
  std::optional<BadRow> damage;     // If that is why.
};

// Makes a decoder of JSON lines read a document.
std::unique_ptr<Decoder> as_document_decoder(std::unique_ptr<Decoder> lines, bool is_array);

}  // namespace weir
