#include "formats/csv/csv_decoder.h"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/text.h"
#include "formats/csv/csv_column_reader.h"
#include "formats/csv/csv_splitter.h"

namespace weir {
namespace {

using Status = CsvRecord::Status;

// Splits a block of records that is small enough to stay in the nearest cache, then converts each
// wanted column of it in one loop.
class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(CsvProjection projection, CsvOptions options)
      : projection_(std::move(projection)),
        options_(std::move(options)),
        stride_(projection_.field_count + 1),
        starts_(std::max<size_t>(kBlockCells / stride_, kLeastBlockRows)),
        cells_(starts_.size() * stride_) {}

  DecodedChunk decode(const Chunk& chunk) override {
    text_ = chunk.text;
    const size_t limit = std::min(chunk.limit, text_.size());
    CsvSplitter splitter(options_, text_, chunk.ends_input, index_);
    splitter.frame(chunk.message_ends);
    message_ends_ = chunk.message_ends;
    CsvColumnReader reader(options_, chunk, splitter, index_.saw_only_ascii(), bad_);
    ChunkBuilder out(chunk, projection_.row, limit / bytes_per_row_ + 1, options_.ignore_errors);

    while (splitter.position().offset < limit && !out.stopped()) {
      bad_.reset(out);
      const BareLines bare =
          splitter.read_bare_lines(projection_.field_count, limit, starts_.size());
      if (bare.rows > 0) {
        out.mark_line(out.rows().size(), bare.first_line);
        convert_block(bare, reader, out);
        continue;
      }
      const Block block = split_block(splitter, limit, out);
      convert_block(SplitRecords{*this, block.rows}, reader, out);
      if (out.stopped() || block.ending.status == Status::Incomplete) break;
      if (block.is_cut_by_broken_record) {
        out.skip(block.end, out.needs_reason() ? describe(block.ending, block.end) : BadRow());
      }
    }
    DecodedChunk result = out.finish(splitter.position());
    result.assumed = {
        .western_text = reader.saw_western_text(),
        .blank_rows = std::exchange(saw_blank_row_, false) && !options_.skip_blank_rows};
    if (result.batch.rows > 0) {
      bytes_per_row_ = std::max<size_t>(result.consumed * 15 / 16 / result.batch.rows, 1);
    }
    return result;
  }

 private:
  static constexpr size_t kBlockCells = 1024;
  static constexpr size_t kLeastBlockRows = 16;

  struct Block {
    size_t rows = 0;
    bool is_cut_by_broken_record = false;
    CsvRecord ending;  // The broken or incomplete record after the rows, if there is one.
    RecordStart end;
  };

  // Gives what split_block() has stored as BareLines would.
  struct SplitRecords {
    const CsvDecoder& decoder;
    size_t rows;

    CellColumn column(size_t field) const {
      return {&decoder.cells_[field], decoder.stride_, rows};
    }
    RecordStart start(size_t row) const { return decoder.starts_[row]; }
  };

  Block split_block(CsvSplitter& splitter, size_t limit, ChunkBuilder& out) {
    size_t rows = 0;
    while (true) {
      const size_t first = rows;
      rows += splitter.read_plain_lines(projection_.field_count, limit,
                                        std::span(starts_).subspan(rows),
                                        cells_.data() + rows * stride_, stride_);
      if (rows > first) out.mark_line(out.rows().size() + first, starts_[first].line);
      const RecordStart start = splitter.position();
      if (rows == starts_.size() || start.offset >= limit) return {.rows = rows};

      const std::span<CsvCell> cells(cells_.data() + rows * stride_, stride_);
      const CsvRecord record = splitter.next(cells);
      if (gives_no_row(record, cells)) continue;
      if (!gives_row(record, cells.back())) {
        const bool is_broken = record.status != Status::Incomplete;
        if (is_broken && message_ends_.empty()) splitter.resume_after_first_line(start);
        return {rows, is_broken, record, start};
      }
      if (record.fields < projection_.field_count) {
        std::fill(cells.begin() + record.fields, cells.end(), CsvCell{.flags = CsvCell::kMissing});
        bad_.add(rows, [&] { return describe(record, start); });
      }
      if (record.spans_lines) out.mark_long_record(start, splitter.position().offset);
      out.mark_line(out.rows().size() + rows, start.line);
      starts_[rows++] = start;
    }
  }

  // Comments and blank lines.
  bool gives_no_row(CsvRecord record, std::span<const CsvCell> cells) {
    if (record.status == Status::Blank) return !projection_.blank_is_record;
    if (record.status != Status::Ok) return record.status == Status::Comment;
    if (record.fields <= cells.size() && is_blank_row(cells.first(record.fields))) {
      saw_blank_row_ = true;
      return true;
    }
    const CsvCell first = cells[0];
    return record.fields == 1 && projection_.field_count > 1 && first.flags == 0 &&
           trim(text_.substr(first.offset, first.size)).empty();
  }

  // Quotes tell an empty string from a blank, unless they are put around everything.
  bool is_blank_row(std::span<const CsvCell> cells) const {
    if (!projection_.skips_blank_rows || !are_all_empty(cells)) return false;
    const size_t quoted = std::ranges::count(cells, CsvCell::kQuoted, &CsvCell::flags);
    return quoted == 0 || (quoted == cells.size() && projection_.skips_quoted_blank_rows);
  }

  bool gives_row(CsvRecord record, CsvCell first_extra) const {
    if (record.status != Status::Ok && record.status != Status::Blank) return false;
    if (record.spans_lines && message_ends_.empty() && record.fields < projection_.field_count)
      return false;
    const bool has_trailing_delimiter = record.fields == stride_ && first_extra.size == 0;
    return record.fields <= projection_.field_count || has_trailing_delimiter;
  }

  template <typename Records>
  void convert_block(const Records& records, CsvColumnReader& reader, ChunkBuilder& out) {
    if (records.rows == 0) return;
    const size_t base_row = out.rows().size();
    const Schema& columns = projection_.row.fields();
    for (size_t i = 0; i < columns.size(); ++i) {
      reader.read(records.column(projection_.positions[i]), columns[i].name,
                  projection_.conventions.empty() ? nullptr : &projection_.conventions[i],
                  out.rows().child(i));
    }
    out.rows().extend<char>(records.rows);  // A ROW has no values of its own.
    if (!bad_.empty()) report_bad_fields(records, base_row, out);
  }

  template <typename Records>
  void report_bad_fields(const Records& records, size_t base_row, ChunkBuilder& out) {
    const std::vector<uint32_t> rows = bad_.rows_from(base_row);
    const size_t rows_per_report = out.explains_all() ? 1 : rows.size();
    for (size_t i = 0; i < rows.size(); i += rows_per_report) {
      const size_t row = rows[i] - base_row;
      BadRow reason = bad_.take_reason(row);
      if (message_ends_.empty() && !reason.message.empty() && looks_like_caption(records, row))
        reason.hint.insert(0, "remove this line if it is a title, units or totals; otherwise, ");
      out.nulled(std::span(rows).subspan(i, rows_per_report), rows[i], records.start(row),
                 std::move(reason));
    }
  }

  // Spreadsheets fill up such lines with delimiters.
  template <typename Records>
  bool looks_like_caption(const Records& records, size_t row) const {
    size_t filled = 0;
    bool has_digits = false;
    bool has_total = false;
    for (size_t field = 0; field < projection_.field_count; ++field) {
      const CsvCell cell = records.column(field)[row];
      if (cell.flags & CsvCell::kMissing) return false;
      const std::string_view text = trim(text_.substr(cell.offset, cell.size));
      filled += !text.empty();
      has_digits |= std::ranges::any_of(text, is_digit);
      has_total |= equals_ignoring_case(text.substr(0, 5), "total");
    }
    return projection_.field_count > 3 && (filled == 1 || !has_digits || has_total);
  }

  BadRow describe(CsvRecord record, RecordStart start) const {
    std::string_view line = text_.substr(start.offset);
    line = trim(line.substr(
        0, message_ends_.empty() ? line.find('\n') : message_ends_[start.line] - start.offset));
    const std::string shown = printable(quote(line));
    if (record.status == Status::SecondRecord) {
      return {
          .message = fmt::format("{} holds more than one record", shown),
          .hint =
              "send each record as a message of its own, and quote any field that holds a newline"};
    }
    if (record.status != Status::Ok) {
      return {.message = describe_quoting(record, shown),
              .hint = fmt::format(
                  "put a quote at both ends of the field and double any inside it, or set "
                  "'{0}csv.escape-character' or '{0}csv.disable-quote-character'",
                  options_.option_prefix)};
    }
    return {.message =
                fmt::format("{} has {}, but the {} has {}", shown, counted(record.fields, "field"),
                            projection_.has_header ? "header" : "table",
                            counted(projection_.field_count, "column")),
            .hint = hint_for_field_count(line, record.fields)};
  }

  static std::string describe_quoting(CsvRecord record, std::string_view line) {
    if (record.status == Status::Runaway) {
      return fmt::format("{} starts a record that spans lines and has too many fields", line);
    }
    return fmt::format("field {} of {} {}", record.fields, line,
                       record.status == Status::UnclosedQuote ? "opens a quote that is never closed"
                                                              : "goes on after its closing quote");
  }

  std::string hint_for_field_count(std::string_view line, size_t fields) const {
    if (line.starts_with("```")) return "remove the code fence around the data";
    if (line.starts_with('#')) {
      return fmt::format("to skip such lines, set '{}csv.allow-comments' = 'true'",
                         options_.option_prefix);
    }
    if (!message_ends_.empty() && line.starts_with('{')) {
      return fmt::format("it looks like JSON; set '{}format' = 'json'", options_.option_prefix);
    }
    if (fields < projection_.field_count) {
      if (!message_ends_.empty()) return "give every message a field for each column";
      return "give every line a field for each column, and remove any title or footer lines";
    }
    if (projection_.field_count == 1 && message_ends_.empty() && respell_number(line, ','))
      return "for numbers with a comma in them, set 'csv.field-delimiter' = ';'";
    return fmt::format("quote any field that holds {}{}",
                       printable(quote({&options_.delimiter, 1})),
                       projection_.has_header ? "" : ", or declare every column of the input");
  }

  CsvProjection projection_;
  CsvOptions options_;
  size_t stride_;  // Cells per record: one more than it should have, to see what an extra holds.
  std::vector<RecordStart> starts_;
  std::vector<CsvCell> cells_;
  ByteIndex index_;
  BadFields bad_;
  bool saw_blank_row_ = false;
  std::string_view text_;
  std::span<const uint32_t> message_ends_;
  size_t bytes_per_row_ = 64;  // A little under the last chunk's, to size the columns.
};

}  // namespace

std::unique_ptr<Decoder> make_csv_decoder(CsvProjection projection, CsvOptions options) {
  return std::make_unique<CsvDecoder>(std::move(projection), std::move(options));
}

}  // namespace weir
