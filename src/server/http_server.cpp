#include "server/http_server.h"

#include <arpa/inet.h>

#include <atomic>
#include <thread>

#include <fmt/core.h>
#include <httplib.h>

#include "base/digest.h"
#include "base/text.h"
#include "data/parse_value.h"
#include "server/connection.h"
#include "server/connection_threads.h"
#include "server/console_files.h"

namespace weir {
namespace {

constexpr size_t kMostBodyBytes = 1 << 20;
// Streams of results last long, and must leave room for other connections.
constexpr size_t kMostStreams = 32;

// Of "host", "host:port" or "[address]:port".
std::string host_of(std::string_view authority) {
  if (authority.starts_with('[')) return std::string(authority.substr(1, authority.find(']') - 1));
  return ascii_lower(authority.substr(0, authority.find(':')));
}

bool is_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

// It takes one request on a connection, since the body of a refused one is not read.
class BoundedServer final : public httplib::Server {
 public:
  // Returns whether the two can be used.
  bool use_tls(const std::string& certificate_path, const std::string& key_path) {
    tls_.reset(SSL_CTX_new(TLS_server_method()));
    if (!tls_) return false;
    SSL_CTX_set_default_passwd_cb(tls_.get(), [](char*, int, int, void*) { return 0; });
    return SSL_CTX_set_min_proto_version(tls_.get(), TLS1_2_VERSION) == 1 &&
           SSL_CTX_use_certificate_chain_file(tls_.get(), certificate_path.c_str()) == 1 &&
           SSL_CTX_use_PrivateKey_file(tls_.get(), key_path.c_str(), SSL_FILETYPE_PEM) == 1 &&
           SSL_CTX_check_private_key(tls_.get()) == 1;
  }

  // The library's queue of five would make a burst of clients wait for their retransmissions.
  void lengthen_backlog() { ::listen(svr_sock_, SOMAXCONN); }

 private:
  bool process_and_close_socket(socket_t socket) override {
    if (ConnectionThreads::welcome() == ConnectionThreads::Welcome::Dropped)
      return close(socket) == 0;
    constexpr size_t kMostHeaderBytes = 64 << 10;
    HttpConnection connection(socket, tls_.get(), kMostHeaderBytes);
    bool is_closed = false;
    return process_request(connection, true, is_closed, [&](httplib::Request& request) {
      // Too long a body is skipped and not kept, so that its sender hears why.
      connection.allow(16 * kMostBodyBytes);
      // Every body is JSON, and the library would parse some as forms.
      request.headers.erase("Content-Type");
      // Compressing would cost more than all else that an open console does.
      request.headers.erase("Accept-Encoding");
    });
  }

  std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls_{nullptr, SSL_CTX_free};
};

}  // namespace

class HttpServer::Listener {
 public:
  explicit Listener(HttpSettings settings)
      : settings_(std::move(settings)), host_(host_of(settings_.address)) {
    const size_t colon = settings_.address.rfind(':');
    int64_t port = colon == std::string::npos
                       ? -1
                       : parse_integer(settings_.address.substr(colon + 1)).value_or(-1);
    if (port < 0 || port > UINT16_MAX)
      throw SqlError({}, quote(settings_.address) + " is no address",
                     "write HOST:PORT, as in 127.0.0.1:8470");
    if (host_.empty() || host_ == "localhost") host_ = "127.0.0.1";
    if (!is_loopback() && settings_.token.empty()) {
      throw SqlError({},
                     fmt::format("other machines can reach {}, so it needs a token", quote(host_)),
                     "put a long random one in a file, and add --token-file FILE");
    }
    if (settings_.certificate_path &&
        !server_->use_tls(*settings_.certificate_path, *settings_.key_path)) {
      throw SqlError({}, "the TLS certificate or its key cannot be used",
                     "give two PEM files that belong together, the key with no password");
    }
    // The library's default would let a second node take half of the requests.
    server_->set_socket_options([](int socket) {
      const int yes = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
      fcntl(socket, F_SETFD, FD_CLOEXEC);
    });
    server_->set_tcp_nodelay(true);
    port = port == 0                                              ? server_->bind_to_any_port(host_)
           : server_->bind_to_port(host_, static_cast<int>(port)) ? port
                                                                  : -1;
    if (port < 0)
      throw SqlError({}, "cannot listen on " + quote(settings_.address),
                     "another process may have that port; choose one with --http");
    server_->lengthen_backlog();
    url = fmt::format(
        fmt::runtime(host_.find(':') == std::string::npos ? "{}://{}:{}" : "{}://[{}]:{}"),
        scheme(), host_, port);
  }

  ~Listener() {
    is_closing_ = true;
    // A stop before the thread has begun to listen would be lost.
    while (thread_.joinable() && !server_->is_running() && !has_returned_)
      std::this_thread::yield();
    server_->stop();
  }

  bool is_loopback() const {
    return host_ == "::1" || (is_address(host_) && host_.starts_with("127."));
  }

  void start(std::function<Answer(const HttpCall&)> handler) {
    using enum httplib::Server::HandlerResponse;
    handler_ = std::move(handler);
    server_->new_task_queue = [] { return new ConnectionThreads; };
    server_->set_payload_max_length(kMostBodyBytes);
    server_->set_default_headers(
        {{"X-Content-Type-Options", "nosniff"},
         {"Cache-Control", "no-store"},
         {"Content-Security-Policy",
          "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; "
          "form-action 'none'; frame-ancestors 'none'"}});
    server_->set_pre_routing_handler(
        [this](const httplib::Request& request, httplib::Response& response) {
          std::optional<Answer> refusal = check(request);
          if (!refusal && request.method == "POST" && request.has_header("Content-Length"))
            return Unhandled;
          send(refusal ? std::move(*refusal) : ask(request), response);
          return Handled;
        });
    server_->Post(".*", [this](const httplib::Request& request, httplib::Response& response) {
      send(ask(request), response);
    });
    server_->set_error_handler([this](const httplib::Request&, httplib::Response& response) {
      if (!response.body.empty()) return;
      send(response.status == 413 ? error_answer(413, "the request is larger than 1 MB",
                                                 "put data in a file, and read that as a table")
                                  : error_answer(response.status, "the request cannot be read",
                                                 "send JSON with a Content-Length, and headers of "
                                                 "at most 8 kB each and 64 kB in all"),
           response);
    });
    thread_ = std::jthread([this] {
      server_->listen_after_bind();
      has_returned_ = true;
    });
  }

  std::string url;

 private:
  std::string_view scheme() const { return settings_.certificate_path ? "https" : "http"; }

  std::optional<Answer> check(const httplib::Request& request) const {
    if (ConnectionThreads::welcome() != ConnectionThreads::Welcome::Served) {
      return error_answer(
          503, fmt::format("{} connections are open already", ConnectionThreads::kMostServed),
          "close some, and try again");
    }
    if (request.path.size() > 256) return error_answer(414, "the path is too long", "");
    // A web page can point a name of its own at this address, but cannot have an address as its
    // name.
    const std::string authority = request.get_header_value("Host");
    const std::string host = host_of(authority);
    const auto is_it = [&](const std::string& name) { return equals_ignoring_case(name, host); };
    if (!is_address(host) && host != "localhost" && host != host_ &&
        std::ranges::none_of(settings_.host_names, is_it)) {
      return error_answer(403, "this node is not called " + quote(host),
                          "its operator can add --allow-host " + printable(host));
    }
    const std::string origin = request.get_header_value("Origin");
    if (request.has_header("Origin") &&
        !equals_ignoring_case(origin, fmt::format("{}://{}", scheme(), authority)) &&
        !equals_ignoring_case(origin, "https://" + authority)) {
      return error_answer(403, "pages from " + quote(origin) + " may not call this node", "");
    }
    const bool is_open = settings_.token.empty() || request.path == "/healthz" ||
                         request.path == "/readyz" || is_console_path(request.path);
    if (!is_open &&
        !is_same_secret(request.get_header_value("Authorization"), "Bearer " + settings_.token)) {
      return error_answer(
          401, "this node needs its token",
          "set WEIR_TOKEN or give --token-file; over HTTP, send Authorization: Bearer TOKEN");
    }
    // The library limits neither.
    if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding")) {
      return error_answer(411, "the request is chunked or compressed",
                          "send it plain, with a Content-Length");
    }
    return std::nullopt;
  }

  Answer ask(const httplib::Request& request) const {
    return handler_({request.method == "HEAD" ? "GET" : request.method, request.path, request.body,
                     request.get_header_value("Last-Event-ID"),
                     request.get_param_value("max_rows")});
  }

  void send(Answer answer, httplib::Response& response) {
    const std::shared_ptr<void> seat(
        nullptr, [this, is_stream = answer.more != nullptr](void*) { streams_ -= is_stream; });
    if (answer.more && ++streams_ > kMostStreams)
      answer = error_answer(429, "32 streams of results are open already",
                            "close one, or write the results to a table");
    response.status = answer.status;
    if (answer.status == 401) response.set_header("WWW-Authenticate", "Bearer");
    if (!answer.more) return response.set_content(answer.body, answer.content_type.c_str());
    response.set_chunked_content_provider(
        answer.content_type.c_str(),
        [this, seat, more = std::move(answer.more)](size_t, httplib::DataSink& sink) {
          std::string piece;
          const bool goes_on = more(piece) && !is_closing_;
          if (!sink.write(piece.data(), piece.size())) return false;
          if (!goes_on) sink.done();
          return true;
        });
  }

  HttpSettings settings_;
  std::string host_;
  std::function<Answer(const HttpCall&)> handler_;
  std::atomic<size_t> streams_ = 0;
  std::atomic<bool> is_closing_ = false;
  std::atomic<bool> has_returned_ = false;
  std::unique_ptr<BoundedServer> server_ = std::make_unique<BoundedServer>();
  std::jthread thread_;
};

HttpServer::HttpServer(HttpSettings settings)
    : listener_(std::make_unique<Listener>(std::move(settings))) {}
HttpServer::~HttpServer() = default;

const std::string& HttpServer::url() const { return listener_->url; }
bool HttpServer::is_loopback() const { return listener_->is_loopback(); }
void HttpServer::start(std::function<Answer(const HttpCall&)> handler) {
  listener_->start(std::move(handler));
}

}  // namespace weir
