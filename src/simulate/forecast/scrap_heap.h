#pragma once

#include <cstdio>
#include <mutex>

#include "base/storage.h"

namespace weir::forecast {

// Where the sinks of a sample write. It looks empty and changes no path. Bytes go through a
// nameless temporary file, so that writing them costs what it would.
class ScrapHeap final : public Storage, public WritableFile {
 public:
  ScrapHeap() = default;
  ScrapHeap(const ScrapHeap&) = delete;
  ~ScrapHeap() override;

  void append(std::string_view bytes) override;
  void sync() override {}

  std::optional<FileInfo> stat(const std::string&) override { return std::nullopt; }
  std::vector<std::string> list(const std::string&) override { return {}; }
  std::unique_ptr<ReadableFile> open_file(const std::string&) override;
  std::unique_ptr<InputStream> open_stream(const std::string&) override;
  std::unique_ptr<WritableFile> create(const std::string&) override;
  std::unique_ptr<WritableFile> open_to_append(const std::string& path) override {
    return create(path);
  }
  void prepare_folder(const std::string&) override {}
  void sync_folder(const std::string&) override {}
  void rename(const std::string&, const std::string&) override {}
  void truncate(const std::string&, uint64_t) override {}
  void remove(const std::string&) override {}
  std::unique_ptr<FileLock> try_lock(const std::string&) override {
    return std::make_unique<FileLock>();
  }

 private:
  std::mutex mutex_;
  FILE* file_ = nullptr;
  int64_t size_ = 0;
};

}  // namespace weir::forecast
