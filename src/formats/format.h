#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/options.h"
#include "data/batch.h"
#include "runtime/row_origin.h"

namespace weir {

// Part of an input, starting at a record. Records end in '\n'.
//
// To decode one file on many workers the start may be a guess, made just after a newline. If that
// was inside a quoted field the result is thrown away, but decoding must still be safe.
struct Chunk {
  Buffer buffer;               // Holds `text`. Long strings in the result may point into it.
  std::string_view text;       // Buffer::kPadding bytes after it can be read, and hold anything.
  size_t limit = 0;            // Only records that start before this offset are decoded.
  bool ends_input = false;     // Nothing follows `text`, so its last record needs no newline.
  bool keeps_records = false;  // Asks for `records` and `bad.all`.
  // Set if the records are messages: the offset of the newline after each. Then a line is the index
  // of a message, and the bytes of records are left to the caller, who has them.
  std::span<const uint32_t> message_ends;
};

// What a decoder took for granted, of which the user should hear.
struct Assumptions {
  bool western_text = false;  // Some text was read as Windows-1252.
  bool blank_rows = false;    // Lines of only delimiters were skipped, though no option says so.
};

struct DecodedChunk {
  Batch batch;  // The wanted columns.
  // The offset of the first record not decoded. Below `limit` if that record is incomplete.
  size_t consumed = 0;
  uint64_t lines = 0;  // Newlines within the consumed bytes.
  LineMap row_lines;
  BadRows bad;
  ColumnPtr records;  // The bytes that each row came from, without the line's end.
  Assumptions assumed;
  // Damage at `consumed` after which no record can be found, whatever the table ignores.
  std::optional<BadRow> damage;
};

// Turns bytes into columns. Used by one thread at a time, for chunks of one input in any order.
// What it learns from one chunk may speed up the next, but never changes a result.
class Decoder {
 public:
  virtual ~Decoder() = default;
  // Reports bad data in the result, and does not throw for it.
  virtual DecodedChunk decode(const Chunk& chunk) = 0;
};

// The first bytes of an input, from which a format learns how that was saved.
struct Head {
  // So much is looked at, or more if the first record is longer.
  static constexpr size_t kBytes = 64 << 10;

  // Whether it is no use to wait for more.
  bool is_enough() const { return text.size() > kBytes || ends_input || is_paused; }

  std::string_view text;  // Buffer::kPadding bytes after it can be read, and hold anything.
  bool ends_input = false;
  bool is_paused = false;  // More may follow, but perhaps not soon.
  bool is_utf8 = false;    // For certain, so that bytes which are not UTF-8 are faults.
};

// A wanted field that no record of the head has.
struct AbsentField {
  std::vector<size_t> path;  // A wanted column, and then fields of ROWs.
  std::string name;
  std::string hint;
  bool has_near_miss = false;
};

// What the head of one input says about the rest, such as the order of its columns.
struct InputLayout {
  std::function<std::unique_ptr<Decoder>()> make_decoder;
  // What precedes the first record: a byte-order mark, a title, a header.
  size_t preamble_bytes = 0;
  uint64_t preamble_lines = 0;
  // If not, records span lines or share them, and a chunk's start must not be guessed.
  bool has_line_records = true;

  // What the user should hear of.
  uint64_t title_lines = 0;
  std::optional<std::vector<AbsentField>> absent = {};  // Unset if the head cannot tell.
};

// Turns columns into bytes. Used by one thread at a time.
class Encoder {
 public:
  virtual ~Encoder() = default;
  // What each output starts with, such as a header.
  virtual void begin(std::string& /*out*/) {}
  // Appends a whole record per row.
  virtual void encode(const Batch& batch, std::string& out) = 0;
  // What each output ends with.
  virtual void end(std::string& /*out*/) {}
};

// A format with its options, for the records of one table. Immutable.
class Format {
 public:
  virtual ~Format() = default;

  // Returns null if it needs more bytes, which it never does once the input has ended. `wanted` are
  // rising indices into the table's record. Throws RunError, with no place, if the input cannot be
  // read as this table.
  virtual std::shared_ptr<const InputLayout> inspect(Head head,
                                                     std::span<const size_t> wanted) const = 0;
  // Whether it reads UTF-8 in lines, into which other text is to be turned first.
  virtual bool reads_text() const { return true; }
  // Throws SqlError if the options suit only reading.
  virtual std::unique_ptr<Encoder> make_encoder() const = 0;
  // Whether its records are changes, and not only inserts.
  virtual bool holds_changes() const { return false; }

  // The option that lets a job go on past bad rows, such as "csv.ignore-parse-errors".
  virtual std::string ignore_errors_option() const = 0;
  virtual bool ignores_errors() const = 0;
};

// Reads 'format' and that format's own options. Throws SqlError for a wrong option, and at `table`
// for a column type that the format cannot hold.
std::shared_ptr<const Format> make_format(OptionReader& options, const Schema& record,
                                          const Span& table);

}  // namespace weir
