#include "base/local_storage.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <utility>

namespace weir {
namespace {

[[noreturn]] void fail() { throw std::system_error(errno, std::generic_category()); }

template <typename Call>
auto checked(Call call) {
  while (true) {
    if (const auto result = call(); result >= 0) return result;
    if (errno != EINTR) fail();
  }
}

class FileHandle {
 public:
  FileHandle(const std::string& path, int flags)
      : number_(checked([&] { return open(path.c_str(), flags | O_CLOEXEC, 0666); })) {}
  explicit FileHandle(int borrowed) : number_(borrowed), owned_(false) {}
  FileHandle(const FileHandle&) = delete;
  ~FileHandle() {
    if (owned_) close(number_);
  }

  int get() const { return number_; }
  bool wait_until(short event, int wait_ms) const {
    pollfd request{number_, event, 0};
    return checked([&] { return poll(&request, 1, wait_ms); }) > 0;
  }

 private:
  int number_;
  bool owned_ = true;
};

int64_t nanos_of(statx_timestamp time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

// Describes `path`, or the open file `descriptor` if there is one.
std::optional<FileInfo> describe(const std::string& path, int descriptor = AT_FDCWD) {
  struct statx status{};
  const bool by_path = descriptor == AT_FDCWD;
  if (statx(descriptor, by_path ? path.c_str() : "", by_path ? 0 : AT_EMPTY_PATH,
            STATX_BASIC_STATS | STATX_BTIME, &status) != 0) {
    if (errno != ENOENT && errno != ENOTDIR) fail();
    return std::nullopt;
  }
  FileInfo info{.path = path,
                .id = {uint64_t{status.stx_dev_major} << 32 | status.stx_dev_minor, status.stx_ino,
                       status.stx_mask & STATX_BTIME ? nanos_of(status.stx_btime) : 0},
                .size = status.stx_size,
                .modified_ns = nanos_of(status.stx_mtime)};
  if (!S_ISREG(status.stx_mode)) {
    info.kind = S_ISDIR(status.stx_mode) ? FileInfo::Kind::Folder : FileInfo::Kind::Stream;
  }
  return info;
}

class LocalFile final : public ReadableFile {
 public:
  explicit LocalFile(const std::string& path) : path_(path), file_(path, O_RDONLY) {}

  FileInfo info() const override { return describe(path_, file_.get()).value_or(FileInfo{}); }

  size_t read_at(uint64_t offset, std::span<char> out) const override {
    size_t done = 0;
    while (done < out.size()) {
      const size_t count =
          checked([&] { return pread(file_.get(), &out[done], out.size() - done, offset + done); });
      if (count == 0) break;
      done += count;
    }
    return done;
  }

  bool read_cached(uint64_t offset, std::span<char> out) const override {
    const iovec target{out.data(), out.size()};
    const ssize_t count = preadv2(file_.get(), &target, 1, offset, RWF_NOWAIT);
    // File systems that cannot tell are mostly those that live in memory.
    if (count < 0 && errno == EOPNOTSUPP) return read_at(offset, out) == out.size();
    return count == static_cast<ssize_t>(out.size());
  }

 private:
  std::string path_;
  FileHandle file_;
};

class LocalStream final : public InputStream {
 public:
  LocalStream() : stream_(STDIN_FILENO) { widen_pipe(); }
  // Opening a named pipe would otherwise wait for its writer.
  explicit LocalStream(const std::string& path) : stream_(path, O_RDONLY | O_NONBLOCK) {
    widen_pipe();
  }

  std::optional<size_t> read(std::span<char> out, int64_t wait_ms) override {
    if (!stream_.wait_until(POLLIN, static_cast<int>(wait_ms))) return std::nullopt;
    const ssize_t count = ::read(stream_.get(), out.data(), out.size());
    if (count >= 0) return count;
    if (errno != EAGAIN && errno != EINTR) fail();
    return std::nullopt;
  }

 private:
  // Fewer, larger reads. It fails harmlessly for what is not a pipe.
  void widen_pipe() const { fcntl(stream_.get(), F_SETPIPE_SZ, 1 << 20); }

  FileHandle stream_;
};

class LocalOutput final : public WritableFile {
 public:
  explicit LocalOutput(int borrowed) : file_(borrowed) {}
  LocalOutput(const std::string& path, int flags) : file_(path, O_WRONLY | flags) {}

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = write(file_.get(), bytes.data(), bytes.size());
      if (count >= 0) {
        bytes.remove_prefix(count);
      } else if (errno == EAGAIN) {
        file_.wait_until(POLLOUT, -1);
      } else if (errno != EINTR) {
        fail();
      }
    }
  }

  void sync() override {
    checked([&] { return fdatasync(file_.get()); });
  }

 private:
  FileHandle file_;
};

// Goes past the page cache where the file system allows, which takes a quarter of the CPU.
class BulkOutput final : public WritableFile {
 public:
  explicit BulkOutput(const std::string& path)
      : file_(path, O_WRONLY | O_CREAT | O_EXCL), output_(file_.get()) {
    fcntl(file_.get(), F_SETFL, O_DIRECT);
  }

  void append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const size_t count = bytes.copy(buffer_->bytes + filled_, sizeof(Aligned) - filled_);
      bytes.remove_prefix(count);
      filled_ += count;
      if (filled_ == sizeof(Aligned)) flush();
    }
  }

  void sync() override {
    fcntl(file_.get(), F_SETFL, 0);
    flush();
    output_.sync();
  }

 private:
  struct alignas(4096) Aligned {
    char bytes[1 << 20];
  };

  void flush() {
    std::string_view bytes(buffer_->bytes, std::exchange(filled_, 0));
    const ssize_t count = write(file_.get(), bytes.data(), bytes.size());
    if (count == std::ssize(bytes)) return;
    // Whatever went wrong, an ordinary write either gets past it or tells the true cause.
    fcntl(file_.get(), F_SETFL, 0);
    output_.append(bytes.substr(std::max<ssize_t>(count, 0)));
  }

  FileHandle file_;
  LocalOutput output_;
  std::unique_ptr<Aligned> buffer_ = std::make_unique_for_overwrite<Aligned>();
  size_t filled_ = 0;
};

class LocalLock final : public FileLock {
 public:
  explicit LocalLock(const std::string& path) : file_(path, O_RDWR | O_CREAT) {}

  bool try_lock() {
    if (flock(file_.get(), LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) fail();
    return false;
  }

 private:
  FileHandle file_;
};

class LocalStorage final : public Storage {
 public:
  std::optional<FileInfo> stat(const std::string& path) override { return describe(path); }

  std::vector<std::string> list(const std::string& folder) override {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
  }

  std::unique_ptr<ReadableFile> open_file(const std::string& path) override {
    return std::make_unique<LocalFile>(path);
  }

  std::unique_ptr<InputStream> open_stream(const std::string& path) override {
    return path == "-" ? std::make_unique<LocalStream>() : std::make_unique<LocalStream>(path);
  }

  std::unique_ptr<WritableFile> create(const std::string& path) override {
    return std::make_unique<LocalOutput>(path, O_CREAT | O_EXCL);
  }

  std::unique_ptr<WritableFile> open_to_append(const std::string& path) override {
    return std::make_unique<LocalOutput>(path, O_APPEND);
  }

  std::unique_ptr<WritableFile> create_bulk(const std::string& path) override {
    return std::make_unique<BulkOutput>(path);
  }

  void prepare_folder(const std::string& path) override {
    std::filesystem::path folder = std::filesystem::absolute(path).lexically_normal();
    size_t missing = 0;
    for (auto above = folder; !describe(above); above = above.parent_path()) ++missing;
    std::filesystem::create_directories(path);
    checked([&] { return access(path.c_str(), W_OK | X_OK); });
    for (; missing > 0; --missing) sync_folder(folder = folder.parent_path());
  }

  void sync_folder(const std::string& path) override {
    const FileHandle folder(path, O_RDONLY | O_DIRECTORY);
    checked([&] { return fsync(folder.get()); });
  }

  void rename(const std::string& from, const std::string& to) override {
    std::filesystem::rename(from, to);
    sync_folder(std::filesystem::absolute(to).parent_path());
  }

  void truncate(const std::string& path, uint64_t size) override {
    const FileHandle file(path, O_WRONLY);
    checked([&] { return ftruncate(file.get(), static_cast<off_t>(size)); });
    checked([&] { return fdatasync(file.get()); });
  }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    auto lock = std::make_unique<LocalLock>(path);
    return lock->try_lock() ? std::move(lock) : nullptr;
  }

  void remove(const std::string& path) override { std::filesystem::remove(path); }
};

}  // namespace

std::unique_ptr<Storage> make_local_storage() { return std::make_unique<LocalStorage>(); }

std::unique_ptr<WritableFile> borrow_descriptor(int descriptor) {
  return std::make_unique<LocalOutput>(descriptor);
}

}  // namespace weir
