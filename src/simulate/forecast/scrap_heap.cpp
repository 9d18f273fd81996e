#include "simulate/forecast/scrap_heap.h"

#include <unistd.h>

#include <algorithm>

namespace weir::forecast {
namespace {

constexpr int64_t kMostBytes = 32 << 20;

class Chute final : public WritableFile {
 public:
  explicit Chute(WritableFile& heap) : heap_(heap) {}
  void append(std::string_view bytes) override { heap_.append(bytes); }
  void sync() override {}

 private:
  WritableFile& heap_;
};

[[noreturn]] void fail_as_missing() { throw std::system_error(ENOENT, std::generic_category()); }

}  // namespace

ScrapHeap::~ScrapHeap() {
  if (file_) std::fclose(file_);
}

// Without room for it, a sample is only a little cheaper than it should be.
void ScrapHeap::append(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  if (!file_) file_ = std::tmpfile();
  if (!file_) return;
  if (size_ > kMostBytes && ftruncate(fileno(file_), 0) == 0) size_ = 0;
  size_ += std::max<ssize_t>(pwrite(fileno(file_), bytes.data(), bytes.size(), size_), 0);
}

std::unique_ptr<ReadableFile> ScrapHeap::open_file(const std::string&) { fail_as_missing(); }
std::unique_ptr<InputStream> ScrapHeap::open_stream(const std::string&) { fail_as_missing(); }
std::unique_ptr<WritableFile> ScrapHeap::create(const std::string&) {
  return std::make_unique<Chute>(*this);
}

}  // namespace weir::forecast
