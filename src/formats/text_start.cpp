#include "formats/text_start.h"

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/text.h"

namespace weir {
namespace {

struct Signature {
  std::string_view bytes;
  std::string_view what;
  std::string_view fix;
};

constexpr std::string_view kExport = "export the data as CSV or JSON lines";

constexpr Signature kSignatures[] = {
    {"\xFD\x37zXZ", "compressed with xz", "unpack it first, as with unxz"},
    {"BZh91AY&SY", "compressed with bzip2", "unpack it first, as with bunzip2"},
    {"PK\x03\x04", "a zip archive or a spreadsheet", "unpack it, or save the sheet as CSV"},
    {"\xD0\xCF\x11\xE0", "a spreadsheet", "save the sheet as CSV"},
    {"PAR1\x15", "a Parquet file", kExport},
    {"Obj\x01", "an Avro file", kExport},
};

void reject_bare_carriage_returns(std::string_view line) {
  line = line.substr(0, line.find_last_not_of('\r') + 1);
  bool quoted = false;
  for (char c : line) {
    quoted ^= c == '"';
    if (c != '\r' || quoted) continue;
    throw RunError("the input's lines end in a carriage return alone",
                   R"(end them in a newline, as with tr '\r' '\n')");
  }
}

}  // namespace

std::optional<size_t> take_text_start(Head& head) {
  const std::string_view line = head.text.substr(0, head.text.find('\n'));
  const bool has_newline = line.size() < head.text.size();
  if (!has_newline && !head.ends_input && line.size() <= Head::kBytes) return std::nullopt;

  for (const Signature& signature : kSignatures) {
    if (!line.starts_with(signature.bytes)) continue;
    throw RunError(fmt::format("the input is {}", signature.what), std::string(signature.fix));
  }
  if (!has_newline) reject_bare_carriage_returns(line);
  if (!line.starts_with(kByteOrderMark)) return 0;
  head.text.remove_prefix(kByteOrderMark.size());
  head.is_utf8 = true;
  return kByteOrderMark.size();
}

Western western_of(const Head& head) {
  const std::string_view text = head.text;
  if (head.is_utf8) return Western::No;
  return judge_western(text.substr(0, character_start(text, Head::kBytes)));
}

}  // namespace weir
