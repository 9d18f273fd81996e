#include <algorithm>
#include <bit>
#include <cstring>

#include "base/text.h"
#include "base/wide_bytes.h"
#include "data/map_order.h"
#include "expr/catalog.h"
#include "expr/functions/families.h"
#include "expr/pattern_cache.h"
#include "expr/regex.h"
#include "expr/utf16.h"
#include "expr/utf8.h"

namespace weir {
namespace {

using Text = std::string_view;
using Count = std::optional<int64_t>;

constexpr RowError kBadSeparator{"cannot use the separators of STR_TO_MAP as regular expressions",
                                 "put a backslash before a sign such as | or ("};
constexpr RowError kBadOccurrence{"INSTR cannot find occurrence {3}", "occurrences count from 1"};

int32_t position_at(Text text, size_t offset) {
  return offset == Text::npos ? 0
                              : static_cast<int32_t>(character_count(text.substr(0, offset))) + 1;
}

int32_t locate(Text needle, Text text, Count from) {
  if (needle.empty()) return 1;
  const int64_t skipped = std::max<int64_t>(from.value_or(1), 1) - 1;
  return position_at(text, text.find(needle, first_characters(text, skipped).size()));
}

// A negative `from` counts from the end, and searches backwards.
RowResult<int32_t> find_occurrence(Text text, Text needle, int64_t from, int64_t occurrence) {
  if (occurrence <= 0) return kBadOccurrence;
  const auto length = static_cast<int64_t>(character_count(text));
  if (from == 0 || from < -length) return 0;
  if (from > 0) {
    size_t found = text.find(needle, first_characters(text, from - 1).size());
    while (--occurrence > 0 && found != Text::npos) found = text.find(needle, found + 1);
    return position_at(text, found);
  }
  size_t found = first_characters(text, length + from + 1).rfind(needle);
  while (--occurrence > 0 && found != Text::npos) {
    found = found == 0 ? Text::npos : text.rfind(needle, found - 1);
  }
  return position_at(text, found);
}

// Steps through the pieces between separators. Empty text has none.
class Splitter {
 public:
  Splitter(Text text, Text separator) : rest_(text), separator_(separator), done_(text.empty()) {}

  std::optional<Text> next() {
    if (done_) return std::nullopt;
    if (separator_.empty()) {
      const Text character = pop_character(rest_);
      done_ = rest_.empty();
      return character;
    }
    const Text piece = rest_.substr(0, find_text(rest_, separator_));
    done_ = piece.size() == rest_.size();
    if (!done_) rest_.remove_prefix(piece.size() + separator_.size());
    return piece;
  }

 private:
  Text rest_;
  Text separator_;
  bool done_;
};

// A bit for each of the first 64 bytes that is `wanted`.
uint64_t places_of(char wanted, Text text) {
  const size_t size = std::min<size_t>(text.size(), 64);
  uint64_t places = 0;
  if (size < kWideBytes) {
    for (size_t at = 0; at < size; ++at) places |= uint64_t{text[at] == wanted} << at;
    return places;
  }
  // The last loads overlap, which costs less than a branch on the length.
#pragma GCC unroll 4
  for (size_t next = 0; next < 64; next += kWideBytes) {
    const size_t at = std::min(next, size - kWideBytes);
    places |= uint64_t{lanes_of(load_unaligned<WideBytes>(text.data() + at) ==
                                static_cast<int8_t>(wanted))}
              << at;
  }
  return places;
}

// Pieces are short, so finding 64 bytes' separators at once beats a search for each.
std::optional<Text> piece_between(Text text, char separator, int64_t index) {
  size_t begin = 0;
  for (size_t block = 0; block < text.size(); block += 64) {
    for (uint64_t places = places_of(separator, text.substr(block)); places; places &= places - 1) {
      const size_t end = block + std::countr_zero(places);
      if (index-- == 0) return text.substr(begin, end - begin);
      begin = end + 1;
    }
  }
  return index == 0 ? std::optional(text.substr(begin)) : std::nullopt;
}

std::optional<Text> split_index(Text text, Text separator, int64_t index) {
  if (index < 0 || text.empty()) return std::nullopt;
  if (separator.size() <= 1)
    return piece_between(text, separator.empty() ? ' ' : separator[0], index);
  Splitter pieces(text, separator);
  std::optional<Text> piece;
  while (index >= 0 && (piece = pieces.next())) --index;
  return piece;
}

ExprPtr bind_split_index(Call& call) {
  const bool by_code = call.size() > 1 && call.type(1).is_integer();
  call.take({Takes::Text, by_code ? Takes::Integer : Takes::Text, Takes::Integer});
  if (!by_code) {
    return call.returns(Type::string(), per_row([](Text text, Text separator, int64_t index) {
                          return split_index(text, separator, index);
                        }));
  }
  return call.returns(Type::string(), per_row([](Text text, int64_t code, int64_t index,
                                                 std::string& separator) -> std::optional<Text> {
                        if (code < 1 || code > UINT8_MAX) return std::nullopt;
                        append_code_point(separator, static_cast<int32_t>(code));
                        return split_index(text, separator, index);
                      }));
}

Binder affix_test(BoundFunction test) {
  return [test = std::move(test)](Call& call) {
    call.take({Takes::TextOrBytes, Takes::TextOrBytes});
    call.require(call.type(0).is_text() == call.type(1).is_text());
    return call.returns(Type::boolean(), test);
  };
}

ExprPtr bind_split(Call& call) {
  call.take({Takes::Text, Takes::Text});
  return call.returns(Type::array(Type::string()),
                      build_rows(2, [](RowArguments row, ColumnBuilder& out) {
                        Splitter pieces(row[0].text(), row[1].text());
                        while (const auto piece = pieces.next()) out.child(0).append_string(*piece);
                        out.close_row();
                      }));
}

class MapSplitter {
 public:
  void operator()(RowArguments row, ColumnBuilder& out) {
    const Regex& between = between_.get(row.size() > 1 ? row[1].text() : ",");
    const Regex& within = within_.get(row.size() > 2 ? row[2].text() : "=");
    if (!between.problem().empty() || !within.problem().empty() ||
        !find_entries(row[0].text(), between, within)) {
      row.fail(kBadSeparator);
      return out.append_null();
    }
    order_entries();
    ColumnBuilder& entry = out.child(0);
    for (const auto& [key, value, place] : entries_) {
      entry.child(0).append_string(key);
      value ? entry.child(1).append_string(*value) : entry.child(1).append_null();
      entry.close_row();
    }
    out.close_row();
  }

 private:
  // False if a search gave up.
  bool find_entries(Text text, const Regex& between, const Regex& within) {
    split(text, between);
    entries_.clear();
    for (const Text piece : pieces_) add_entry(piece, within);
    const bool gave_up = between.take_gave_up();
    return !within.take_gave_up() && !gave_up;
  }

  // Drops empty pieces at the end, so empty text has none.
  void split(Text text, const Regex& separator) {
    pieces_.clear();
    size_t start = 0;
    for (Regex::Search search(separator, text); search.next(); start = search.end()) {
      if (search.end() > 0) pieces_.push_back(text.substr(start, search.begin() - start));
    }
    pieces_.push_back(text.substr(start));
    while (!pieces_.empty() && pieces_.back().empty()) pieces_.pop_back();
  }

  void add_entry(Text piece, const Regex& separator) {
    Entry entry{piece};
    if (Regex::Search search(separator, piece); search.next()) {
      entry = {piece.substr(0, search.begin()), piece.substr(search.end())};
    }
    const auto earlier = std::ranges::find(entries_, entry.key, &Entry::key);
    (earlier == entries_.end() ? entries_.emplace_back() : *earlier) = entry;
  }

  // As in a HashMap of Java's strings that was sized for all the pieces.
  void order_entries() {
    const size_t buckets = std::bit_ceil((pieces_.size() * 4 + 2) / 3);
    for (size_t i = 0; i < entries_.size(); ++i) {
      uint32_t hash = 0;
      for_each_utf16_unit(entries_[i].key, [&](char16_t unit) { hash = 31 * hash + unit; });
      entries_[i].place = {bucket_of(hash, buckets), i};
    }
    std::ranges::sort(entries_, {}, &Entry::place);
  }

  struct Entry {
    Text key;
    std::optional<Text> value;
    std::pair<uint32_t, size_t> place;
  };

  PatternCache<Regex> between_;
  PatternCache<Regex> within_;
  std::vector<Text> pieces_;
  std::vector<Entry> entries_;
};

ExprPtr bind_str_to_map(Call& call) {
  call.take({Takes::Text, Takes::Text, Takes::Text}, 2);
  BoundFunction bound = build_rows(call.size(), MapSplitter());
  for (size_t i = 1; i < call.size(); ++i) {
    bound.can_fail |= !call.check_pattern<Regex>(i, kBadSeparator.hint) ||
                      Regex(call.constant(i)->text()).can_give_up();
  }
  return call.returns(Type::map(Type::string(), Type::string()), std::move(bound));
}

}  // namespace

void add_string_search(FunctionCatalog& catalog) {
  const auto find = [](Text needle, Text text, Count from) { return locate(needle, text, from); };
  catalog.scalar("POSITION(needle STRING IN s STRING [FROM start INT])",
                 "Where needle first occurs, from 1, or 0.", find);
  catalog.scalar("LOCATE(needle STRING, s STRING[, start INT])", "The same as POSITION.", find);
  catalog.scalar("INSTR(s STRING, needle STRING[, start INT[, occurrence INT]])",
                 "Where needle occurs, from 1, or 0. A negative start searches from the end.",
                 [](Text text, Text needle, Count from, Count occurrence) {
                   return find_occurrence(text, needle, from.value_or(1), occurrence.value_or(1));
                 });
  catalog.add("STARTSWITH(s STRING or BYTES, start)", "Whether s starts so.",
              affix_test(per_row([](Text text, Text start) { return text.starts_with(start); })));
  catalog.add("ENDSWITH(s STRING or BYTES, end)", "Whether s ends so.",
              affix_test(per_row([](Text text, Text end) { return text.ends_with(end); })));
  catalog.add("SPLIT(s STRING, separator STRING)",
              "The pieces between the separators, as an array. '' splits into characters.",
              bind_split);
  catalog.add(
      "SPLIT_INDEX(s STRING, separator STRING or INT, index INT)",
      "That piece, counting from 0, or NULL. A number is a character's code, from 1 to 255.",
      bind_split_index);
  catalog.add("STR_TO_MAP(s STRING[, between STRING, within STRING])",
              "The map in text like 'a=1,b=2'. The separators are regular expressions.",
              bind_str_to_map);
}

}  // namespace weir
