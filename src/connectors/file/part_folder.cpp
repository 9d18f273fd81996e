#include "connectors/file/part_folder.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/io_error.h"
#include "data/parse_value.h"

namespace weir {

PartFolder::PartFolder(Storage& storage, PathPattern pattern, uint64_t owner, int64_t generation)
    : storage_(storage),
      pattern_(std::move(pattern)),
      generation_(generation),
      owner_suffix_(fmt::format(".{:016x}.inprogress", owner)),
      staged_suffix_(generation == 0 ? owner_suffix_
                                     : fmt::format(".{}{}", generation, owner_suffix_)) {}

std::string PartFolder::path_of(const std::string& partition) const {
  return partition.empty() ? pattern_.path() : fmt::format("{}/{}", pattern_.path(), partition);
}

std::string PartFolder::path_of(const PartFile& file) const {
  return fmt::format("{}/{}", path_of(file.partition), file.name);
}

std::string PartFolder::staged_path_of(const PartFile& file) const {
  return fmt::format("{}/.{}{}", pattern_.path(), file.name, staged_suffix_);
}

void PartFolder::prepare() const {
  const std::string& path = pattern_.path();
  const std::string shown = pattern_.shown(path);
  before_start(pattern_.span(), [&] {
    while_doing("write to", shown, [&] {
      if (const auto info = storage_.stat(path); info && info->kind != FileInfo::Kind::Folder) {
        throw RunError(fmt::format("'{}' is a file, but a sink's path is a folder", shown),
                       "name a folder, or use '-' and redirect standard output");
      }
      storage_.prepare_folder(path);
    });
  });
}

void PartFolder::create(const PartFile& file) const {
  while_doing("write", shown(file), [&] { storage_.create(staged_path_of(file)); });
}

void PartFolder::append(const PartFile& file, std::string_view bytes) const {
  while_doing("write", shown(file),
              [&] { storage_.open_to_append(staged_path_of(file))->append(bytes); });
}

void PartFolder::truncate(const PartFile& file) const {
  while_doing("write", shown(file), [&] { storage_.truncate(staged_path_of(file), file.size); });
}

void PartFolder::copy(const PartFolder& source, const PartFile& original,
                      const PartFile& copy) const {
  constexpr uint64_t kBlockBytes = 1 << 20;
  while_doing("copy", source.shown(original), [&] {
    const auto from = storage_.open_file(source.staged_path_of(original));
    storage_.remove(staged_path_of(copy));
    const auto to = storage_.create(staged_path_of(copy));
    std::string block;
    for (uint64_t offset = 0; offset < copy.size; offset += block.size()) {
      block.resize(std::min(kBlockBytes, copy.size - offset));
      if (from->read_at(offset, block) < block.size()) {
        throw std::system_error(std::make_error_code(std::errc::io_error));
      }
      to->append(block);
    }
  });
}

void PartFolder::sync(const PartFile& file) const {
  while_doing("write", shown(file), [&] {
    storage_.open_to_append(staged_path_of(file))->sync();
    if (!file.partition.empty()) storage_.prepare_folder(path_of(file.partition));
  });
}

void PartFolder::sync_names(const std::string& partition) const {
  const std::string path = path_of(partition);
  while_doing("write to", pattern_.shown(path), [&] {
    if (storage_.stat(path)) storage_.sync_folder(path);
  });
}

void PartFolder::publish(const PartFile& file) const {
  while_doing("commit", shown(file), [&] {
    // A reader may have removed a partition that it had emptied.
    if (!file.partition.empty()) storage_.prepare_folder(path_of(file.partition));
    try {
      storage_.rename(staged_path_of(file), path_of(file));
    } catch (const std::system_error& cause) {
      // A job that starts from a savepoint of this one may have done it.
      if (cause.code() != std::errc::no_such_file_or_directory || !is_published(file)) throw;
    }
  });
}

void PartFolder::discard_staged() const {
  while_doing("remove unfinished files from", pattern_.shown(pattern_.path()), [&] {
    for (const std::string& name : storage_.list(pattern_.path())) {
      if (!name.starts_with('.') || !name.ends_with(owner_suffix_)) continue;
      const std::string stem = name.substr(0, name.size() - owner_suffix_.size());
      const int64_t generation = parse_integer(stem.substr(stem.rfind('.') + 1)).value_or(0);
      if (generation_ == 0 || generation < generation_) storage_.remove(path_of(name));
    }
  });
}

std::optional<uint64_t> PartFolder::staged_size(const PartFile& file) const {
  const auto info =
      while_doing("read", shown(file), [&] { return storage_.stat(staged_path_of(file)); });
  return info ? std::optional(info->size) : std::nullopt;
}

bool PartFolder::is_published(const PartFile& file) const {
  return while_doing("read", shown(file), [&] { return storage_.stat(path_of(file)); }).has_value();
}

}  // namespace weir
