#include "connectors/file/open_file.h"

#include "base/error.h"

namespace weir {
namespace {

class FileStream final : public InputStream {
 public:
  FileStream(std::shared_ptr<OpenFile> file, std::shared_ptr<Following> following, uint64_t offset)
      : file_(std::move(file)), following_(std::move(following)), offset_(offset) {}

  std::optional<size_t> read(std::span<char> out, int64_t) override {
    const bool last_look = !following_ || following_->abandoned;
    const std::shared_ptr<const ReadableFile> file = file_->open();
    if (!file && !following_) fail_as_changed();
    const size_t count = file ? file->read_at(offset_, out) : 0;
    if (file && following_ && !follow(*file, {out.data(), count})) return 0;
    offset_ += count;
    return count > 0 || last_look ? std::optional(count) : std::nullopt;
  }

 private:
  // A file can be truncated and grow past its old size between two looks, so the size proves
  // nothing. The old bytes must still be in their place, after the new ones were read and marked.
  bool follow(const ReadableFile& file, std::string_view fresh) {
    const uint64_t end = offset_ + fresh.size();
    const FileMark old = following_->mark();
    const FileMark mark = end > old.end() ? FileMark::of(file, end) : old;
    if (!old.holds_for(file)) {
      following_->rewritten = true;
      return false;
    }
    following_->set_mark(mark);
    following_->offset = end;
    if (offset_ == 0) following_->is_plain = following_->unpacking.leaves_alone(fresh);
    return true;
  }

  std::shared_ptr<OpenFile> file_;
  std::shared_ptr<Following> following_;
  uint64_t offset_;
};

}  // namespace

std::shared_ptr<const ReadableFile> OpenFile::open() {
  std::unique_lock lock(mutex_);
  if (file_) return file_;
  const std::string path = path_;
  lock.unlock();
  std::shared_ptr<const ReadableFile> file;
  try {
    file = storage_.open_file(path);
  } catch (const std::system_error& cause) {
    if (cause.code() != std::errc::no_such_file_or_directory) throw;
  }
  if (!file || file->info().id != id_) return nullptr;
  lock.lock();
  return file_ = file;
}

std::shared_ptr<const ReadableFile> OpenFile::if_open() const {
  const std::lock_guard lock(mutex_);
  return file_;
}

void OpenFile::close() {
  const std::lock_guard lock(mutex_);
  file_.reset();
}

void OpenFile::renamed_to(const std::string& path) {
  const std::lock_guard lock(mutex_);
  path_ = path;
}

FileMark Following::mark() const {
  const std::lock_guard lock(mutex_);
  return mark_;
}

void Following::set_mark(const FileMark& mark) {
  const std::lock_guard lock(mutex_);
  mark_ = mark;
}

std::unique_ptr<InputStream> stream_of(std::shared_ptr<OpenFile> file,
                                       std::shared_ptr<Following> following, uint64_t offset) {
  return std::make_unique<FileStream>(std::move(file), std::move(following), offset);
}

void fail_as_changed() {
  throw RunError("the file was removed, replaced or cut short while it was being read",
                 "to follow files that change, set 'source.monitor-interval' = '1 s'");
}

}  // namespace weir
