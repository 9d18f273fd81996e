#include "formats/charset.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>

#include "base/text.h"
#include "formats/scalar_text.h"

namespace weir {
namespace {

using namespace std::string_view_literals;

class Iconv {
 public:
  Iconv(const std::string& from, const std::string& to)
      : handle_(iconv_open(to.c_str(), from.c_str())) {}
  Iconv(const Iconv&) = delete;
  ~Iconv() {
    if (is_open()) iconv_close(handle_);
  }

  bool is_open() const { return reinterpret_cast<intptr_t>(handle_) != -1; }

  // The result starts with `mark`.
  std::optional<std::string_view> convert(std::string_view text, std::string_view mark = {}) {
    for (size_t room = 4 * text.size() + kRoomForShifts;; room *= 2) {
      result_.assign(mark).resize(mark.size() + room);
      char* in = const_cast<char*>(text.data());
      char* out = result_.data() + mark.size();
      size_t in_left = text.size();
      size_t out_left = room;
      iconv(handle_, nullptr, nullptr, nullptr, nullptr);
      if (iconv(handle_, &in, &in_left, &out, &out_left) != SIZE_MAX &&
          iconv(handle_, nullptr, nullptr, &out, &out_left) != SIZE_MAX) {
        return std::string_view(result_.data(), out);
      }
      if (errno != E2BIG) return std::nullopt;
    }
  }

  // Converts what it can of `in`, and returns 0 or the errno that stopped it.
  int go_on(std::string_view& in, std::string& out) {
    int cause = 0;
    do {
      const size_t filled = out.size();
      out.resize(filled + 2 * in.size() + kRoomForShifts);
      char* from = const_cast<char*>(in.data());
      char* to = out.data() + filled;
      size_t in_left = in.size();
      size_t out_left = out.size() - filled;
      cause = iconv(handle_, &from, &in_left, &to, &out_left) == SIZE_MAX ? errno : 0;
      in = {from, in_left};
      out.resize(out.size() - out_left);
    } while (cause == E2BIG);
    return cause;
  }

  // Gives up a last letter that was held for an accent that might have followed.
  void finish(std::string& out) {
    char held[kRoomForShifts];
    char* to = held;
    size_t room = sizeof held;
    iconv(handle_, nullptr, nullptr, &to, &room);
    out.append(held, to);
  }

 private:
  static constexpr size_t kRoomForShifts = 16;

  iconv_t handle_;
  std::string result_;
};

// Where a mark tells the byte order, Java's default is big-endian and iconv's is the machine's.
struct MarkedCharset {
  std::string_view name;
  std::string_view big_mark;
  std::string_view little_mark;
  std::string_view written_mark;
};
constexpr MarkedCharset kMarked[] = {{"UTF-16", "\xFE\xFF", "\xFF\xFE", "\xFE\xFF"},
                                     {"UTF-32", "\0\0\xFE\xFF"sv, "\xFF\xFE\0\0"sv, ""}};

std::string standard_name(const std::string& name) {
  std::string upper = ascii_upper(name);
  if (upper == "UTF8" || upper == "UTF16" || upper == "UTF32") upper.insert(3, "-");
  return upper;
}

bool is_shift_jis(const std::string& name) {
  return name == "SHIFT_JIS" || name == "SHIFT-JIS" || name == "SJIS";
}

// iconv reads those two of ASCII as a yen sign and an overline. Java and Windows do not.
void restore_backslashes_and_tildes(std::string& text, size_t from) {
  std::string_view rest = std::string_view(text).substr(from);
  size_t to = from;
  while (!rest.empty()) {
    const size_t size = rest.starts_with("\u00A5") ? 2 : rest.starts_with("\u203E") ? 3 : 1;
    text[to++] = size == 1 ? rest[0] : size == 2 ? '\\' : '~';
    rest.remove_prefix(size);
  }
  text.resize(to);
}

}  // namespace

struct Charset::Converters {
  Converters(const std::string& name, const MarkedCharset* marks)
      : marks(marks), reader(name, "UTF-8"), writer("UTF-8", name) {}

  const MarkedCharset* marks;
  Iconv reader;
  Iconv writer;
  std::optional<Iconv> little_endian_reader;
};

bool Charset::is_known(const std::string& name) {
  // To iconv, a slash starts an instruction and an empty name means the locale's.
  return !name.empty() && name.find('/') == name.npos && Iconv(name, "UTF-8").is_open() &&
         Iconv("UTF-8", name).is_open();
}

Charset::Charset(const std::string& name) {
  const std::string standard = standard_name(name);
  if (standard == "UTF-8") return;
  for (const MarkedCharset& marked : kMarked) {
    if (marked.name != standard) continue;
    converters_ = std::make_unique<Converters>(standard + "BE", &marked);
    converters_->little_endian_reader.emplace(standard + "LE", "UTF-8");
    return;
  }
  converters_ = std::make_unique<Converters>(name, nullptr);
}

Charset::~Charset() = default;

std::optional<std::string_view> Charset::decode(std::string_view bytes) {
  if (is_utf8()) return is_valid_utf8(bytes) ? std::optional(bytes) : std::nullopt;
  if (const MarkedCharset* marks = converters_->marks) {
    if (bytes.starts_with(marks->little_mark)) {
      return converters_->little_endian_reader->convert(bytes.substr(marks->little_mark.size()));
    }
    if (bytes.starts_with(marks->big_mark)) bytes.remove_prefix(marks->big_mark.size());
  }
  return converters_->reader.convert(bytes);
}

std::optional<std::string_view> Charset::encode(std::string_view utf8) {
  if (is_utf8() || utf8.empty()) return utf8;
  const MarkedCharset* marks = converters_->marks;
  return converters_->writer.convert(utf8, marks ? marks->written_mark : "");
}

std::optional<std::string> wide_charset_of(std::string_view start) {
  // UTF-32's little-endian mark starts as UTF-16's does.
  for (const MarkedCharset& marked : {kMarked[1], kMarked[0]}) {
    if (start.starts_with(marked.little_mark)) return std::string(marked.name) + "LE";
    if (start.starts_with(marked.big_mark)) return std::string(marked.name) + "BE";
  }
  if (start.size() < 4 || (start[0] == 0) == (start[1] == 0)) return std::nullopt;
  const size_t zero = start[0] == 0 ? 0 : 1;
  if (start[zero + 2] != 0 || start[3 - zero] == 0) return std::nullopt;
  return zero == 0 ? "UTF-16BE" : "UTF-16LE";
}

struct Transcoder::State {
  explicit State(const std::string& name)
      : reader(name, "UTF-8"),
        unit_bytes(name.starts_with("UTF-32")   ? 4
                   : name.starts_with("UTF-16") ? 2
                                                : 1),
        has_yen_for_backslash(is_shift_jis(name)) {}

  Iconv reader;
  size_t unit_bytes;
  bool has_yen_for_backslash;
};

Transcoder::Transcoder(const std::string& charset) {
  const std::string name = standard_name(charset);
  const bool lacks_order = name == kMarked[0].name || name == kMarked[1].name;
  state_ = std::make_unique<State>(lacks_order ? name + "BE" : name);
}

Transcoder::~Transcoder() = default;

void Transcoder::convert(std::string_view& in, bool has_ended, std::string& out) {
  // In short runs, since each fault starts a new one.
  constexpr size_t kRunBytes = 4 << 10;
  const size_t filled = out.size();
  while (!in.empty()) {
    std::string_view run = in.substr(0, kRunBytes);
    const size_t size = run.size();
    const bool is_last = size == in.size();
    const int cause = state_->reader.go_on(run, out);
    in.remove_prefix(size - run.size());
    if (cause == 0 || (cause == EINVAL && !is_last)) continue;
    if (cause == EINVAL && !has_ended) break;
    out += '\xFF';
    in.remove_prefix(std::min(state_->unit_bytes, in.size()));
  }
  if (has_ended) state_->reader.finish(out);
  if (state_->has_yen_for_backslash) restore_backslashes_and_tildes(out, filled);
}

}  // namespace weir
