#include "formats/infer/table_guess.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/infer/spelling_survey.h"
#include "formats/json/json_document.h"
#include "formats/saved/western_text.h"
#include "formats/text_start.h"

namespace weir {
namespace {

// A log's "[12:00] started" and a template's "{name}" are not.
bool starts_like_json(std::string_view text) {
  const auto take = [&](char wanted) {
    text = trim(text);
    if (!text.starts_with(wanted)) return false;
    text.remove_prefix(1);
    return true;
  };
  take('[');
  return take('{') && (take('"') || take('}'));
}

// Goes by most of the first lines, since any one may be damaged.
bool is_json(std::string_view text) {
  constexpr size_t kLines = 16;
  if (starts_like_json(text)) return true;
  size_t lines = 0;
  size_t objects = 0;
  for (; lines < kLines && !text.empty(); ++lines) {
    objects += starts_like_json(text);
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  return 2 * objects > lines;
}

// Returns whether there was any.
bool convert_western_text(FileSample& sample) {
  bool found = false;
  for (size_t i = 0; i < sample.pieces.size(); ++i) {
    const std::optional<std::string> converted = from_western(sample.piece(i));
    if (converted) sample.pieces[i] = buffer_of(*converted);
    found |= converted.has_value();
  }
  return found;
}

// Only the start of a document can be read.
void put_records_on_lines(FileSample& sample) {
  const DocumentLines flat(sample.piece(0), SIZE_MAX, sample.is_whole,
                           starts_array(sample.piece(0)));
  if (flat.damage) throw RunError(flat.damage->message, flat.damage->hint);
  sample.pieces = {flat.buffer.slice(0, flat.lines.size())};
}

// Gives the text as the readers will see it, and refuses what they would.
FileSample checked(FileSample sample, bool& has_western_text) {
  try {
    Head head{sample.piece(0), true};
    const size_t mark = take_text_start(head).value_or(0);
    sample.pieces[0] = sample.pieces[0].slice(mark, head.text.size());
    if (western_of(head) != Western::No) has_western_text |= convert_western_text(sample);
    if (starts_like_json(sample.piece(0)) &&
        (starts_array(sample.piece(0)) || is_json_document(sample.piece(0), true) == true))
      put_records_on_lines(sample);
    if (sample.piece(0).substr(0, 1024).find('\0') != std::string_view::npos) {
      throw RunError("the input is not text", "export the data as CSV or JSON lines");
    }
  } catch (const RunError& error) {
    throw RunError(fmt::format("cannot read {}: {}", quote(sample.name), error.message),
                   error.hint);
  }
  return sample;
}

}  // namespace

Buffer buffer_of(std::string_view text) {
  const Buffer buffer(text.size());
  std::ranges::copy(text, buffer.data());
  return buffer;
}

bool is_usable_name(std::string_view name) { return !name.empty() && printable(name) == name; }

void reject_odd_file(const FileSample& odd, const FileSample& first) {
  throw RunError(
      fmt::format("{} does not have the columns of {}", quote(odd.name), quote(first.name)),
      "choose the files of one table with a glob, such as 'data/*.csv'");
}

TableGuess guess_table(std::span<const FileSample> samples, bool is_whole) {
  std::vector<FileSample> filled;
  bool has_western_text = false;
  for (const FileSample& sample : samples) {
    FileSample text = checked(sample, has_western_text);
    if (!trim(text.piece(0)).empty()) filled.push_back(std::move(text));
  }
  if (filled.empty()) {
    throw RunError("there is no data to infer columns from", "declare them with CREATE TABLE");
  }
  const bool holds_json = is_json(filled[0].piece(0));
  for (const FileSample& sample : filled) {
    if (is_json(sample.piece(0)) != holds_json) reject_odd_file(sample, filled[0]);
  }
  const auto make_guess = holds_json ? guess_json_table : guess_csv_table;
  SpellingSurvey spelling;
  TableGuess guess = make_guess(filled, is_whole, spelling);
  if (spelling.settle()) guess = make_guess(filled, is_whole, spelling);
  spelling.report(guess);
  if (has_western_text) {
    guess.notes.emplace_back(
        "The text is not UTF-8, and is taken for Windows-1252. For another encoding, set "
        "'source.charset'.");
  }
  if (guess.bad_records > 0) {
    guess.notes.push_back(fmt::format("{} cannot be read in full, so errors are ignored.",
                                      counted(guess.bad_records, "record")));
    guess.options.emplace_back(guess.options[0].second + ".ignore-parse-errors", "true");
  }
  return guess;
}

}  // namespace weir
