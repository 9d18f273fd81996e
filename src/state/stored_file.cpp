#include "state/stored_file.h"

#include <fmt/core.h>

#include "base/hash.h"
#include "base/io_error.h"
#include "base/text.h"

namespace weir {
namespace {

constexpr size_t kChecksumBytes = 8;

std::string checksum_of(std::string_view bytes) {
  std::string little_endian;
  for (uint64_t hash = stable_hash(bytes); little_endian.size() < kChecksumBytes; hash >>= 8) {
    little_endian += static_cast<char>(hash);
  }
  return little_endian;
}

}  // namespace

void FileHeading::check(std::string_view bytes, const std::string& path) const {
  if (bytes.size() < kBytes || !bytes.starts_with(letters)) {
    throw damage_error(path, "it does not start as it should");
  }
  const auto found = static_cast<uint8_t>(bytes[kBytes - 1]);
  if (found < version) throw damage_error(path, "its version is unknown");
  if (found == version) return;
  throw RunError(
      fmt::format("'{}' was written by a newer Weir: its format has version {}, and this "
                  "one reads version {}",
                  printable(path), found, version),
      "run the job with the newer Weir; nothing was changed");
}

RunError damage_error(const std::string& path, std::string_view symptom) {
  return RunError(fmt::format("the checkpoint file '{}' is damaged: {}", printable(path), symptom),
                  "nothing was changed; put back a good copy, or for 'weir run' save an earlier "
                  "checkpoint with 'weir state' "
                  "and start from that, which repeats the output since then");
}

std::string seal(const FileHeading& heading, std::string_view body) {
  const std::string bytes = heading.text().append(body);
  return bytes + checksum_of(bytes);
}

std::string_view unseal(const FileHeading& heading, std::string_view bytes,
                        const std::string& path) {
  heading.check(bytes, path);
  if (bytes.size() < FileHeading::kBytes + kChecksumBytes)
    throw damage_error(path, "it is cut short");
  const std::string_view covered = bytes.substr(0, bytes.size() - kChecksumBytes);
  if (!bytes.ends_with(checksum_of(covered))) throw damage_error(path, "its checksum is wrong");
  return covered.substr(FileHeading::kBytes);
}

std::string read_whole_file(Storage& storage, const std::string& path) {
  return while_doing("read", path, [&] {
    const std::unique_ptr<ReadableFile> file = storage.open_file(path);
    std::string bytes(file->info().size, '\0');
    bytes.resize(file->read_at(0, bytes));
    return bytes;
  });
}

void replace_file(Storage& storage, const std::string& path, std::string_view bytes,
                  std::string_view suffix) {
  const std::string unfinished = path + std::string(suffix);
  while_doing("write", path, [&] {
    storage.remove(unfinished);
    const std::unique_ptr<WritableFile> file = storage.create(unfinished);
    file->append(bytes);
    file->sync();
    storage.rename(unfinished, path);
  });
}

}  // namespace weir
