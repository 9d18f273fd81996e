#include "formats/registry/registry_link.h"

#include <chrono>

#include <fmt/core.h>
#include <httplib.h>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/unavailable.h"
#include "formats/registry/tls_keys.h"

namespace weir {
namespace {

constexpr size_t kMostReplyBytes = 8 << 20;
constexpr size_t kLongestExplanation = 600;
constexpr const char* kContentType = "application/vnd.schemaregistry.v1+json";

// 501 and 505 say that the server will never understand the request.
bool asks_for_patience(int status) {
  return (status >= 500 && status != 501 && status != 505) || status == 408 || status == 429;
}

// Null if there is none.
nlohmann::json member_of(const std::string& body, const char* key) {
  nlohmann::json all = nlohmann::json::parse(body, nullptr, false);
  return all.is_object() ? std::move(all[key]) : nlohmann::json();
}

// What OpenSSL tells only through callbacks.
struct TlsTrouble {
  int certificate_error = X509_V_OK;
  int alert = 0;  // Sent by the server.

  bool is_refusal() const {
    return alert == SSL_AD_HANDSHAKE_FAILURE || alert == SSL_AD_CERTIFICATE_REQUIRED ||
           (alert >= SSL_AD_BAD_CERTIFICATE && alert <= SSL_AD_ACCESS_DENIED);
  }
};

int verify_certificate(X509_STORE_CTX* chain, void* trouble) {
  const int is_valid = X509_verify_cert(chain) == 1;
  if (!is_valid)
    static_cast<TlsTrouble*>(trouble)->certificate_error = X509_STORE_CTX_get_error(chain);
  return is_valid;
}

void note_alert(const SSL* ssl, int event, int value) {
  if (event != SSL_CB_READ_ALERT || value >> 8 != SSL3_AL_FATAL) return;
  static_cast<TlsTrouble*>(SSL_CTX_get_app_data(SSL_get_SSL_CTX(ssl)))->alert = value & 0xFF;
}

std::string_view describe(httplib::Error error) {
  switch (error) {
    case httplib::Error::Connection: return "cannot be reached";
    case httplib::Error::ConnectionTimeout: return "takes no connection in time";
    case httplib::Error::SSLConnection: return "does not finish the TLS handshake";
    default: return "gives no whole answer in time";
  }
}

class HttpLink final : public RegistryLink {
 public:
  explicit HttpLink(const RegistryOptions& options) : options_(options), keys_(options) {}

  RegistryReply request(const std::string& path, const std::string& body) override {
    for (size_t tries = 1;; ++tries) {
      try {
        return ask(options_.urls[current_], path, body);
      } catch (const Unavailable&) {
        current_ = (current_ + 1) % options_.urls.size();
        if (tries == options_.urls.size()) throw;
      }
    }
  }

 private:
  RegistryReply ask(const RegistryUrl& url, const std::string& path, const std::string& body) {
    RegistryReply reply;
    httplib::Request request = make_request(url, path, body);
    const auto deadline =
        std::chrono::steady_clock::now() +
        std::chrono::milliseconds(options_.connect_timeout_ms + options_.read_timeout_ms);
    request.content_receiver = [&](const char* bytes, size_t size, uint64_t, uint64_t) {
      reply.body.append(bytes, size);
      return reply.body.size() <= kMostReplyBytes && std::chrono::steady_clock::now() < deadline;
    };
    TlsTrouble trouble;
    const httplib::Result result = make_client(url, trouble)->send(request);
    if (!result) {
      ERR_clear_error();
      reject_lasting_failure(trouble, reply);
      throw Unavailable(fmt::format("{} {}", options_.name, describe(result.error())),
                        fmt::format("check that it runs, and '{}url'", options_.option_prefix));
    }
    reply.status = result->status;
    if (asks_for_patience(reply.status)) {
      throw Unavailable(fmt::format("{} answers with status {}{}", options_.name, reply.status,
                                    reply.explanation()),
                        "see the registry's log");
    }
    return reply;
  }

  void reject_lasting_failure(const TlsTrouble& trouble, const RegistryReply& reply) const {
    if (trouble.certificate_error != X509_V_OK) {
      throw RunError(fmt::format("{} is not trusted: {}", options_.name,
                                 X509_verify_cert_error_string(trouble.certificate_error)),
                     fmt::format("give its authority's certificate in '{}ssl.truststore.location', "
                                 "and use a host name that its own certificate has",
                                 options_.option_prefix));
    }
    if (trouble.is_refusal()) {
      throw RunError(
          fmt::format("{} refuses the TLS connection: {}", options_.name,
                      SSL_alert_desc_string_long(trouble.alert)),
          fmt::format("give a key and a certificate that it trusts in '{}ssl.keystore.location'",
                      options_.option_prefix));
    }
    if (reply.body.size() > kMostReplyBytes) {
      throw RunError(
          fmt::format("{} answers with more than {}", options_.name, format_bytes(kMostReplyBytes)),
          fmt::format("check '{}url'", options_.option_prefix));
    }
  }

  httplib::Request make_request(const RegistryUrl& url, const std::string& path,
                                const std::string& body) const {
    httplib::Request request;
    request.method = body.empty() ? "GET" : "POST";
    request.path = url.path + path;
    request.body = body;
    request.headers.insert(options_.headers.begin(), options_.headers.end());
    request.set_header("Accept", fmt::format("{}, application/json", kContentType));
    request.set_header("User-Agent", "weir");
    if (!body.empty()) request.set_header("Content-Type", kContentType);
    if (!url.user_info.empty()) {
      const size_t colon = url.user_info.find(':');
      request.headers.insert(httplib::make_basic_authentication_header(
          url.user_info.substr(0, colon),
          colon == std::string::npos ? "" : url.user_info.substr(colon + 1)));
    } else if (!options_.bearer_token.empty()) {
      request.set_header("Authorization", "Bearer " + options_.bearer_token);
    }
    return request;
  }

  // Requests are rare, so each has a connection of its own.
  std::unique_ptr<httplib::ClientImpl> make_client(const RegistryUrl& url,
                                                   TlsTrouble& trouble) const {
    auto client = url.is_https ? make_tls_client(url, trouble)
                               : std::make_unique<httplib::ClientImpl>(url.host, url.port);
    client->set_url_encode(false);
    client->set_tcp_nodelay(true);
    client->set_connection_timeout(std::chrono::milliseconds(options_.connect_timeout_ms));
    client->set_read_timeout(std::chrono::milliseconds(options_.read_timeout_ms));
    client->set_write_timeout(std::chrono::milliseconds(options_.read_timeout_ms));
    return client;
  }

  // OpenSSL verifies in the handshake. The library's own check would add the system's authorities
  // to any trust store.
  std::unique_ptr<httplib::ClientImpl> make_tls_client(const RegistryUrl& url,
                                                       TlsTrouble& trouble) const {
    auto client = std::make_unique<httplib::SSLClient>(url.host, url.port);
    client->enable_server_certificate_verification(false);
    SSL_CTX* context = client->ssl_context();
    const auto expect_host = [&](X509_VERIFY_PARAM* check) {
      return X509_VERIFY_PARAM_set1_ip_asc(check, url.host.c_str()) == 1 ||
             X509_VERIFY_PARAM_set1_host(check, url.host.data(), url.host.size()) == 1;
    };
    if (!context || !keys_.install(context) ||
        (options_.checks_host_name && !expect_host(SSL_CTX_get0_param(context)))) {
      throw RunError(fmt::format("TLS cannot be set up for {}", options_.name),
                     "check that its keys are not too short or too old");
    }
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_cert_verify_callback(context, verify_certificate, &trouble);
    SSL_CTX_set_app_data(context, &trouble);
    SSL_CTX_set_info_callback(context, note_alert);
    return client;
  }

  RegistryOptions options_;
  TlsKeys keys_;
  size_t current_ = 0;
};

}  // namespace

bool RegistryReply::is_not_found() const {
  if (status != 404) return false;
  const nlohmann::json code = member_of(body, "error_code");
  return code.is_number_integer() && code.get<int64_t>() / 100 == 404;
}

std::string RegistryReply::explanation() const {
  const nlohmann::json message = member_of(body, "message");
  if (!message.is_string()) return {};
  return ": " + printable(message.get<std::string>().substr(0, kLongestExplanation));
}

std::unique_ptr<RegistryLink> make_http_link(const RegistryOptions& options) {
  return std::make_unique<HttpLink>(options);
}

}  // namespace weir
