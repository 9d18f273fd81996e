#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "connectors/file/file_mark.h"
#include "connectors/file/unpack.h"

namespace weir {

// A file that is opened when it is first read, and may be closed and opened again, so that a
// source can have more files than descriptors. Safe for any thread.
class OpenFile {
 public:
  OpenFile(Storage& storage, const FileInfo& info)
      : storage_(storage), id_(info.id), path_(info.path) {}

  // May block. Null if the path no longer leads to this file.
  std::shared_ptr<const ReadableFile> open();
  // Null if it is closed.
  std::shared_ptr<const ReadableFile> if_open() const;
  void close();
  void renamed_to(const std::string& path);

 private:
  Storage& storage_;
  FileId id_;
  mutable std::mutex mutex_;
  std::string path_;
  std::shared_ptr<const ReadableFile> file_;
};

// What a watcher and the stream of one growing file tell each other.
class Following {
 public:
  explicit Following(Unpacking unpacking) : unpacking(std::move(unpacking)) {}

  const Unpacking unpacking;
  std::atomic<bool> abandoned = false;  // The stream is to end at the present end of the file.
  std::atomic<bool> rewritten = false;  // It has ended since what it read is no longer there.
  std::atomic<bool> is_plain = false;   // It was seen to need no unpacking.
  std::atomic<uint64_t> offset = 0;

  // Of all that was ever read, in earlier runs too.
  FileMark mark() const;
  void set_mark(const FileMark& mark);

 private:
  mutable std::mutex mutex_;
  FileMark mark_;
};

// With `following`, the file's end is not the stream's.
std::unique_ptr<InputStream> stream_of(std::shared_ptr<OpenFile> file,
                                       std::shared_ptr<Following> following = nullptr,
                                       uint64_t offset = 0);

// The error for a file that went away or shrank under a reader that was not following it.
[[noreturn]] void fail_as_changed();

}  // namespace weir
