#include "connectors/file/sample.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/ascii.h"
#include "base/io_error.h"
#include "base/text.h"
#include "connectors/file/open_file.h"
#include "formats/json/json_document.h"

namespace weir {
namespace {

constexpr size_t kMostFiles = 64;
constexpr size_t kBytesInAll = 16 << 20;
constexpr size_t kBytesOfOneFile = 8 << 20;
constexpr size_t kLaterPieces = 16;
constexpr size_t kLongestLineBytes = 32 << 20;

std::string_view whole_lines(std::string_view text) { return text.substr(0, text.rfind('\n') + 1); }

// All of one may be on one line.
bool is_json_array(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return trim(text).starts_with('[') && is_json_document(text, true) == true;
}

// Takes about `bytes`, and at least one line. A pipe that falls quiet has said enough.
FileSample sample_start(InputStream& stream, size_t bytes) {
  constexpr int64_t kQuietMs = 2'000;
  std::string text;
  std::vector<char> block(64 << 10);
  bool has_line = false;
  while (text.size() <= bytes || !has_line) {
    if (text.size() > bytes && is_json_array(text)) break;
    if (text.size() > kLongestLineBytes) {
      throw RunError("its first line is longer than 32 MB", "write a record on each line");
    }
    const std::optional<size_t> count = stream.read(block, kQuietMs);
    if (count == 0) return {.pieces = {buffer_of(text)}, .is_whole = true};
    if (!count && has_line) break;
    const std::string_view fresh(block.data(), count.value_or(0));
    has_line |= fresh.find('\n') != fresh.npos;
    text += fresh;
  }
  return {.pieces = {buffer_of(is_json_array(text) ? std::string_view(text) : whole_lines(text))}};
}

// The last of them ends with the file.
void add_later_pieces(FileSample& sample, const ReadableFile& file, uint64_t size, size_t bytes) {
  const uint64_t start = sample.pieces[0].size();
  const uint64_t stride = (size - std::min(size, start)) / kLaterPieces;
  std::string text(std::min<uint64_t>(bytes / kLaterPieces, stride), '\0');
  for (size_t left = kLaterPieces; left-- > 0;) {
    const size_t count = file.read_at(size - left * stride - text.size(), text);
    const std::string_view lines = whole_lines({text.data(), count});
    sample.pieces.push_back(buffer_of(lines.substr(lines.find('\n') + 1)));
  }
}

FileSample sample_file(const FileInfo& info, Storage& storage, size_t bytes) {
  const Unpacking unpacking;
  if (info.kind == FileInfo::Kind::Stream)
    return sample_start(*unpacking.unpack(storage.open_stream(info.path)), bytes);
  const auto file = std::make_shared<OpenFile>(storage, info);
  if (!unpacking.leaves_alone(info, storage))
    return sample_start(*unpacking.unpack(stream_of(file)), bytes);
  FileSample sample = sample_start(*stream_of(file), info.size > bytes ? bytes / 2 : bytes);
  if (!sample.is_whole) add_later_pieces(sample, *file->open(), info.size, bytes / 2);
  return sample;
}

}  // namespace

Samples sample_files(const PathPattern& pattern, Storage& storage, bool may_consume) {
  std::vector<FileInfo> files = {{"-", FileInfo::Kind::Stream}};
  if (!pattern.is_standard_stream()) files = pattern.list(storage);
  if (files.empty() && !storage.stat(pattern.path())) throw pattern.not_found(storage);
  if (!may_consume && !files.empty() && files[0].kind == FileInfo::Kind::Stream) {
    throw RunError("the columns of a pipe cannot be inferred without using up its rows",
                   "declare it with CREATE TABLE; weir describe - writes one from a sample");
  }
  const size_t count = std::min(files.size(), kMostFiles);
  Samples samples{.is_whole = count == files.size()};
  for (size_t i = 0; i < count; ++i) {
    const FileInfo& info = files[i * (files.size() - 1) / std::max<size_t>(count - 1, 1)];
    const std::string name = info.path == "-" ? "standard input" : pattern.shown(info.path);
    try {
      samples.files.push_back(
          sample_file(info, storage, std::min(kBytesInAll / count, kBytesOfOneFile)));
    } catch (const std::system_error& cause) {
      throw io_error("read", name, cause);
    } catch (const RunError& error) {
      throw RunError(fmt::format("cannot read {}: {}", quote(name), error.message), error.hint);
    }
    samples.files.back().name = name;
    samples.is_whole &= samples.files.back().is_whole;
  }
  return samples;
}

}  // namespace weir
