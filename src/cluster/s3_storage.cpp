#include "cluster/s3_storage.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace weir {
namespace {

// A request costs much more than its bytes do.
constexpr size_t kReadAheadBytes = 4 << 20;
constexpr size_t kPartBytes = 16 << 20;

[[noreturn]] void fail(std::errc code) { throw std::system_error(std::make_error_code(code)); }

class S3File final : public ReadableFile {
 public:
  S3File(S3Client& client, std::string key, FileInfo info)
      : client_(client), key_(std::move(key)), info_(std::move(info)) {}

  FileInfo info() const override { return info_; }
  bool read_cached(uint64_t, std::span<char>) const override { return false; }

  size_t read_at(uint64_t offset, std::span<char> out) const override {
    const size_t size = std::min(out.size(), info_.size - std::min(offset, info_.size));
    if (size == 0) return 0;
    const std::lock_guard lock(mutex_);
    if (offset < start_ || offset + size > start_ + bytes_.size()) {
      // Headings and indexes are small, and are read long before the blocks are.
      const size_t wanted =
          std::max(size, size < kReadAheadBytes / 256 ? kReadAheadBytes / 64 : kReadAheadBytes);
      const uint64_t end = std::min(offset + wanted, info_.size);
      S3Client::Reply reply =
          client_.call({"GET", key_, {}, {{"range", fmt::format("bytes={}-{}", offset, end - 1)}}});
      if (reply.status == 404) fail(std::errc::no_such_file_or_directory);
      if (reply.body.size() != end - offset) fail(std::errc::io_error);
      bytes_ = std::move(reply.body);
      start_ = offset;
    }
    return bytes_.copy(out.data(), size, offset - start_);
  }

 private:
  S3Client& client_;
  std::string key_;
  FileInfo info_;
  mutable std::mutex mutex_;
  mutable uint64_t start_ = 0;
  mutable std::string bytes_;
};

class S3Upload final : public WritableFile {
 public:
  S3Upload(S3Client& client, std::string key) : client_(client), key_(std::move(key)) {}

  void append(std::string_view bytes) override {
    pending_ += bytes;
    if (pending_.size() >= kPartBytes) put_part();
  }

  void sync() override {
    if (upload_.empty())
      return void(client_.call({.method = "PUT", .key = key_, .body = pending_}));
    if (!pending_.empty()) put_part();
    const std::string list = "<CompleteMultipartUpload>" + parts_ + "</CompleteMultipartUpload>";
    const S3Client::Reply reply = client_.call(
        {"POST", key_, {{"uploadId", upload_}}, {}, list, "CompleteMultipartUploadResult"});
    if (reply.status != 404) return;
    // A try whose answer was lost may have ended the upload.
    const S3Client::Reply stored = client_.call({"HEAD", key_});
    if (stored.status == 404 || stored.size != size_) fail(std::errc::io_error);
  }

 private:
  void put_part() {
    if (upload_.empty()) {
      upload_ = xml_text(client_.call({"POST", key_, {{"uploads", ""}}}).body, "UploadId");
      if (upload_.empty()) fail(std::errc::io_error);
    }
    const std::string number = std::to_string(++count_);
    const S3Client::Reply reply =
        client_.call({"PUT", key_, {{"partNumber", number}, {"uploadId", upload_}}, {}, pending_});
    if (reply.status == 404) fail(std::errc::io_error);
    size_ += pending_.size();
    parts_ +=
        fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", number, reply.etag);
    pending_.clear();
  }

  S3Client& client_;
  std::string key_;
  std::string pending_;
  std::string upload_;
  std::string parts_;
  size_t count_ = 0;
  uint64_t size_ = 0;  // Of the parts.
};

class S3Storage final : public Storage {
 public:
  S3Storage(S3Settings settings, std::string bucket, const Clock& clock)
      : client_(std::move(settings), std::move(bucket), clock) {}

  std::optional<FileInfo> stat(const std::string& path) override {
    const S3Client::Reply reply = client_.call({"HEAD", key_of(path)});
    // Some servers show a folder as an empty object.
    if (reply.size > 0 && reply.status != 404) return FileInfo{.path = path, .size = reply.size};
    if (!list_some(path, 1).empty()) return FileInfo{path, FileInfo::Kind::Folder};
    return reply.status == 404 ? std::nullopt : std::optional(FileInfo{path});
  }

  std::vector<std::string> list(const std::string& folder) override {
    return list_some(folder, SIZE_MAX);
  }

  std::unique_ptr<ReadableFile> open_file(const std::string& path) override {
    const std::optional<FileInfo> info = stat(path);
    if (!info) fail(std::errc::no_such_file_or_directory);
    return std::make_unique<S3File>(client_, key_of(path), *info);
  }

  std::unique_ptr<WritableFile> create(const std::string& path) override {
    return std::make_unique<S3Upload>(client_, key_of(path));
  }

  void rename(const std::string& from, const std::string& to) override {
    const std::string source = s3_encoded("/" + client_.bucket() + "/" + key_of(from), true);
    const S3Request copy{.method = "PUT",
                         .key = key_of(to),
                         .headers = {{"x-amz-copy-source", source}},
                         .answer = "CopyObjectResult"};
    if (client_.call(copy).status == 404) fail(std::errc::no_such_file_or_directory);
    remove(from);
  }

  void remove(const std::string& path) override { client_.call({"DELETE", key_of(path)}); }
  void prepare_folder(const std::string&) override {}
  void sync_folder(const std::string&) override {}

  std::unique_ptr<InputStream> open_stream(const std::string&) override {
    fail(std::errc::not_supported);
  }
  std::unique_ptr<WritableFile> open_to_append(const std::string&) override {
    fail(std::errc::not_supported);
  }
  void truncate(const std::string&, uint64_t) override { fail(std::errc::not_supported); }
  std::unique_ptr<FileLock> try_lock(const std::string&) override {
    fail(std::errc::not_supported);
  }

 private:
  std::string key_of(const std::string& path) const {
    return path.substr(kS3Scheme.size() + client_.bucket().size() + 1);
  }

  // Only files.
  std::vector<std::string> list_some(const std::string& folder, size_t enough) {
    S3Request request{
        .method = "GET",
        .query = {{"list-type", "2"}, {"delimiter", "/"}, {"prefix", key_of(folder) + "/"}},
        .answer = "ListBucketResult"};
    std::vector<std::string> names;
    while (names.size() < enough) {
      const std::string page = client_.call(request).body;
      for (const std::string& key : xml_texts(page, "Key")) {
        if (!key.ends_with('/')) names.push_back(key.substr(key.rfind('/') + 1));
      }
      if (xml_text(page, "IsTruncated") != "true") break;
      const std::string token = xml_text(page, "NextContinuationToken");
      if (token.empty()) {
        throw RunError(
            fmt::format("the bucket {} lists only some of its files", quote(client_.bucket())),
            "use a server that has ListObjectsV2");
      }
      request.query["continuation-token"] = token;
    }
    std::ranges::sort(names);
    return names;
  }

  S3Client client_;
};

}  // namespace

std::unique_ptr<Storage> make_s3_storage(const std::string& url, S3Settings settings,
                                         const Clock& clock) {
  const std::string rest = url.substr(kS3Scheme.size());
  const std::string bucket = rest.substr(0, rest.find('/'));
  if (bucket.empty() || s3_encoded(bucket, false) != bucket)
    throw SqlError({}, quote(url) + " names no bucket", "write s3://BUCKET/FOLDER");
  return std::make_unique<S3Storage>(std::move(settings), bucket, clock);
}

}  // namespace weir
