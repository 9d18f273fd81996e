#include "cluster/s3_client.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include <fmt/core.h>
#include <httplib.h>

#include "base/digest.h"
#include "base/escapes.h"
#include "base/text.h"
#include "base/unavailable.h"

namespace weir {
namespace {

constexpr int64_t kFirstPauseMs = 10;
constexpr int64_t kPatienceNs = 10'000 * kNanosPerMilli;

std::string variable(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread has started.
  return value ? value : "";
}

std::string either(std::string first, std::string second) {
  return first.empty() ? std::move(second) : std::move(first);
}

// "20130524T000000Z".
std::string compact(Timestamp time) {
  const CivilDate date = civil_from_days(time / kMillisPerDay);
  const int64_t second = time % kMillisPerDay / kMillisPerSecond;
  return fmt::format("{:04}{:02}{:02}T{:02}{:02}{:02}Z", date.year, date.month, date.day,
                     second / 3600, second / 60 % 60, second % 60);
}

std::string unescaped(std::string_view text) {
  constexpr std::pair<std::string_view, char> kEntities[] = {
      {"&amp;", '&'},   {"&lt;", '<'},  {"&gt;", '>'},  {"&quot;", '"'},
      {"&apos;", '\''}, {"&#34;", '"'}, {"&#39;", '\''}};
  std::string plain;
  while (!text.empty()) {
    const auto* entity = std::ranges::find_if(
        kEntities, [&](const auto& one) { return text.starts_with(one.first); });
    const bool is_entity = entity != std::end(kEntities);
    plain += is_entity ? entity->second : text[0];
    text.remove_prefix(is_entity ? entity->first.size() : 1);
  }
  return plain;
}

// A 404 with no code may be a proxy's, and must not pass for a stored file or an empty listing.
bool lacks_key(const S3Request& request, const std::string& code) {
  if (!code.empty()) return code == "NoSuchKey" || code == "NoSuchUpload";
  return !request.key.empty() && request.method != "PUT" && request.method != "POST";
}

bool is_refusal(int status, const std::string& code) {
  if (code == "RequestTimeout" || code == "OperationAborted") return false;
  return (status >= 300 && status < 500 && status != 408 && status != 429) || status == 501;
}

std::string remedy_for(int status, const std::string& code) {
  if (code == "NoSuchBucket") return "make it first";
  if (code == "RequestTimeTooSkewed") return "set this machine's clock";
  if (code == "ExpiredToken") return "start this node again with a new AWS_SESSION_TOKEN";
  if (status == 404 || status == 501) return "check AWS_ENDPOINT_URL";
  return "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and AWS_REGION, and what the key may do";
}

}  // namespace

S3Settings S3Settings::from_environment() {
  S3Settings settings{
      either(variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL")),
      either(variable("AWS_REGION"), either(variable("AWS_DEFAULT_REGION"), "us-east-1")),
      variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
      variable("AWS_SESSION_TOKEN")};
  if (settings.key_id.empty() || settings.secret_key.empty()) {
    throw SqlError({}, "there is no key for S3",
                   "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and for a server other than "
                   "Amazon's AWS_ENDPOINT_URL");
  }
  std::string& url = settings.endpoint;
  if (url.ends_with('/')) url.pop_back();
  if (!url.empty() && ((!url.starts_with("http://") && !url.starts_with("https://")) ||
                       url.find_first_of("/@", url.find("//") + 2) != std::string::npos))
    throw SqlError({}, "AWS_ENDPOINT_URL is no address of a server", "write https://HOST:PORT");
  return settings;
}

std::string s3_encoded(std::string_view text, bool keeps_slashes) {
  return percent_encoded(text, keeps_slashes ? "/" : "");
}

std::string sign_s3(S3Request& request, const std::string& path, const S3Settings& settings,
                    Timestamp time) {
  const std::string moment = request.headers["x-amz-date"] = compact(time);
  const std::string content = request.headers["x-amz-content-sha256"] =
      to_hex(sha256(request.body));
  if (!settings.session_token.empty())
    request.headers["x-amz-security-token"] = settings.session_token;
  std::string query, names, headers;
  for (const auto& [name, value] : request.query)
    query += fmt::format("{}{}={}", query.empty() ? "" : "&", name, s3_encoded(value, false));
  for (const auto& [name, value] : request.headers) {
    names += (names.empty() ? "" : ";") + name;
    headers += fmt::format("{}:{}\n", name, value);
  }
  const std::string scope[] = {moment.substr(0, 8), settings.region, "s3", "aws4_request"};
  std::string key = "AWS4" + settings.secret_key;
  for (const std::string& part : scope) key = hmac_sha256(key, part);
  const std::string credential = fmt::format("{}/{}/{}/{}", scope[0], scope[1], scope[2], scope[3]);
  const std::string canonical =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method, path, query, headers, names, content);
  const std::string signature =
      to_hex(hmac_sha256(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", moment, credential,
                                          to_hex(sha256(canonical)))));
  request.headers["authorization"] =
      fmt::format("AWS4-HMAC-SHA256 Credential={}/{},SignedHeaders={},Signature={}",
                  settings.key_id, credential, names, signature);
  return query.empty() ? path : path + "?" + query;
}

std::vector<std::string> xml_texts(std::string_view document, std::string_view name) {
  const std::string opening = fmt::format("<{}>", name);
  std::vector<std::string> texts;
  for (size_t at = 0; (at = document.find(opening, at)) != document.npos;) {
    at += opening.size();
    texts.push_back(unescaped(document.substr(at, document.find('<', at) - at)));
  }
  return texts;
}

std::string xml_text(std::string_view document, std::string_view name) {
  const std::vector<std::string> texts = xml_texts(document, name);
  return texts.empty() ? "" : texts[0];
}

// A bucket with a dot in its name would not match Amazon's certificate as a host.
S3Client::S3Client(S3Settings settings, std::string bucket, const Clock& clock)
    : settings_(std::move(settings)), bucket_(std::move(bucket)), clock_(clock) {
  const bool is_host = settings_.endpoint.empty() && bucket_.find('.') == std::string::npos;
  origin_ = either(settings_.endpoint, fmt::format("https://{}s3.{}.amazonaws.com",
                                                   is_host ? bucket_ + "." : "", settings_.region));
  prefix_ = is_host ? "" : "/" + s3_encoded(bucket_, false);
}

S3Client::~S3Client() = default;

S3Client::Reply S3Client::attempt(S3Request request, std::string& trouble) {
  std::unique_ptr<httplib::Client> client;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    client = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!client) {
    client = std::make_unique<httplib::Client>(origin_);
    client->set_keep_alive(true);
    client->set_tcp_nodelay(true);
    client->set_url_encode(false);
    client->set_decompress(false);
    client->set_connection_timeout(5);
    client->set_read_timeout(30);
    client->set_write_timeout(30);
  }
  request.headers["host"] = origin_.substr(origin_.find("//") + 2);
  const std::string path = request.key.empty() && !prefix_.empty()
                               ? prefix_
                               : prefix_ + "/" + s3_encoded(request.key, true);
  httplib::Request sent;
  sent.method = request.method;
  sent.path = sign_s3(request, path, settings_, clock_.now());
  sent.headers.insert(request.headers.begin(), request.headers.end());
  sent.body = request.body;
  httplib::Result result = client->send(sent);
  const std::lock_guard lock(mutex_);
  if (!result) {
    idle_.clear();  // They are likely to be as dead.
    trouble = "it does not answer (" + ascii_lower(httplib::to_string(result.error())) + ")";
    return {};
  }
  idle_.push_back(std::move(client));
  return {result->status, std::move(result->body), result->get_header_value("ETag"),
          result->get_header_value<uint64_t>("Content-Length")};
}

S3Client::Reply S3Client::call(const S3Request& request) {
  const int64_t start_ns = clock_.steady_ns();
  for (int64_t pause_ms = kFirstPauseMs;; pause_ms = std::min<int64_t>(2 * pause_ms, 1'000)) {
    std::string trouble;
    Reply reply = attempt(request, trouble);
    const bool is_success =
        reply.status / 100 == 2 &&
        (request.answer.empty() ||
         reply.body.find(fmt::format("</{}>", request.answer)) != std::string::npos);
    const std::string code = is_success ? "" : xml_text(reply.body, "Code");
    if (is_success || (reply.status == 404 && lacks_key(request, code))) return reply;
    if (reply.status / 100 == 2 && code.empty())
      trouble = "its answer is cut short, or is not S3's";
    if (trouble.empty())
      trouble = printable(fmt::format("{} {}", either(code, std::to_string(reply.status)),
                                      xml_text(reply.body, "Message")));
    const std::string message = fmt::format("cannot use the bucket {} at {}: {}", quote(bucket_),
                                            printable(origin_), trim(trouble));
    if (is_refusal(reply.status, code)) {
      // An answer to HEAD has no body, so a GET is made to throw the cause.
      if (request.method == "HEAD") call({"GET", request.key, {}, {{"range", "bytes=0-0"}}});
      throw RunError(message, remedy_for(reply.status, code));
    }
    // One dead connection can take all the time.
    if (pause_ms > kFirstPauseMs && clock_.steady_ns() > start_ns + kPatienceNs)
      throw Unavailable(message, "check AWS_ENDPOINT_URL, and that the server is up");
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
  }
}

}  // namespace weir
