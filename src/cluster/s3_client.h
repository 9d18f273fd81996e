#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/clock.h"

namespace httplib {
class Client;
}

namespace weir {

struct S3Settings {
  // From the variables that Amazon's own tools read. Throws SqlError.
  static S3Settings from_environment();

  std::string endpoint;  // Empty for Amazon's.
  std::string region;
  std::string key_id;
  std::string secret_key;
  std::string session_token;
};

struct S3Request {
  std::string method;
  std::string key;
  std::map<std::string, std::string> query = {};
  std::map<std::string, std::string> headers = {};  // In lower case.
  std::string_view body = {};
  // The root element of a success, for a call that may fail after its status has been sent.
  std::string_view answer = {};
};

// As a path or a query has it.
std::string s3_encoded(std::string_view text, bool keeps_slashes);
// Adds the headers of Signature Version 4 to those that it has, among which is "host". Returns the
// path and the query. `path` is encoded.
std::string sign_s3(S3Request& request, const std::string& path, const S3Settings& settings,
                    Timestamp time);

// Calls one bucket. Safe for any thread.
class S3Client {
 public:
  struct Reply {
    int status = 0;
    std::string body;
    std::string etag;
    uint64_t size = 0;
  };

  // The clock outlives it.
  S3Client(S3Settings settings, std::string bucket, const Clock& clock);
  ~S3Client();

  const std::string& bucket() const { return bucket_; }
  // It blocks. The status is 404 if there is no such key or upload, and a success otherwise. Throws
  // Unavailable after trying for a while, and RunError if it is refused.
  Reply call(const S3Request& request);

 private:
  Reply attempt(S3Request request, std::string& trouble);

  S3Settings settings_;
  std::string bucket_;
  const Clock& clock_;
  std::string origin_;
  std::string prefix_;  // Of paths.
  std::mutex mutex_;
  std::vector<std::unique_ptr<httplib::Client>> idle_;
};

// The texts of the elements of that name.
std::vector<std::string> xml_texts(std::string_view document, std::string_view name);
// That of the first, or nothing.
std::string xml_text(std::string_view document, std::string_view name);

}  // namespace weir
