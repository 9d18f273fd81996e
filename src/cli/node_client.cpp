#include "cli/node_client.h"

#include <cstdlib>
#include <fstream>
#include <regex>

#include <fmt/core.h>
#include <httplib.h>

#include "base/error.h"
#include "base/text.h"

namespace weir {
namespace {

std::string variable(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value ? value : otherwise;
}

}  // namespace

std::string token_of(const Arguments& arguments) {
  std::string line = variable("WEIR_TOKEN", "");
  if (arguments.token_path &&
      (!std::getline(std::ifstream(*arguments.token_path), line) || trim(line).empty())) {
    throw SqlError({}, "there is no token in " + quote(*arguments.token_path),
                   "make one: openssl rand -hex 32 > FILE");
  }
  return std::string(trim(line));
}

NodeClient::NodeClient(const Arguments& arguments)
    : url_(arguments.server_url.value_or(variable("WEIR_SERVER", "http://127.0.0.1:8470"))),
      token_(token_of(arguments)),
      authority_path_(arguments.authority_path) {
  if (url_.find("://") == std::string::npos) url_.insert(0, "http://");
  while (url_.ends_with('/')) url_.pop_back();
  static const std::regex kForm(R"(https?://(\[[0-9a-fA-F:]+\]|[^:/?#\[\]@]+)(:[0-9]{1,5})?)");
  if (!std::regex_match(url_, kForm))
    throw SqlError({}, quote(url_) + " is no address of a node",
                   "write it as in http://127.0.0.1:8470");
}

std::string NodeClient::path_of(const std::string& query) {
  if (query.empty() || query.find_first_of("/?#%") != std::string::npos)
    throw SqlError({}, "there is no query " + quote(query), "`weir ls` lists them");
  return "/api/v1/queries/" + query;
}

NodeClient::Reply NodeClient::send(const std::string& method, const std::string& path,
                                   const std::string& body,
                                   const std::function<bool(std::string&)>& take_piece) const {
  httplib::Client client(url_);
  client.set_connection_timeout(std::chrono::seconds(10));
  client.set_read_timeout(std::chrono::minutes(3));
  client.set_tcp_nodelay(true);
  if (!token_.empty()) client.set_bearer_token_auth(token_);
  if (authority_path_) client.set_ca_cert_path(*authority_path_);
  Reply reply;
  httplib::Request request;
  request.method = method;
  request.path = path;
  request.body = body;
  request.set_header("Accept-Encoding", "identity");
  if (!body.empty()) request.set_header("Content-Type", "application/json");
  request.response_handler = [&](const httplib::Response& head) {
    reply.status = head.status;
    return true;
  };
  request.content_receiver = [&](const char* bytes, size_t size, uint64_t, uint64_t) {
    reply.body.append(bytes, size);
    return !take_piece || reply.status != 200 || take_piece(reply.body);
  };
  const httplib::Error error = client.send(request).error();
  if (error == httplib::Error::Success || error == httplib::Error::Canceled) return reply;
  if (error == httplib::Error::SSLServerVerification)
    throw RunError(fmt::format("the certificate of {} is not trusted", url_),
                   "give its authority's with --ca FILE, and use a name that it has");
  if (error == httplib::Error::Connection)
    throw RunError("no node answers at " + url_,
                   "start one with `weir serve --state DIR`, or name another with --server");
  throw RunError(
      fmt::format("the connection to {} has failed ({})", url_, httplib::to_string(error)),
      "check that the node runs, and whether it takes http or https");
}

NodeClient::Json NodeClient::checked(const Reply& reply) const {
  Json json = Json::parse(reply.body, nullptr, false);
  if (json.is_discarded())
    throw RunError(url_ + " does not answer as a node does", "check --server");
  if (reply.status == 200 || reply.status == 422) return json;
  throw Rejected{reply.status < 500 ? kBadUsage : kFailed,
                 json.value("text", "error: the node has refused the request\n")};
}

NodeClient::Json NodeClient::call(const std::string& method, const std::string& path,
                                  const Json& body) const {
  try {
    return checked(send(method, path, body.is_null() ? "" : body.dump(), {}));
  } catch (const Json::type_error&) {
    throw SqlError({}, "the script or its name is not UTF-8", "convert it");
  }
}

void NodeClient::listen(const std::string& path,
                        const std::function<bool(std::string_view, std::string_view)>& hear) const {
  std::string type;
  const Reply reply = send("GET", path, "", [&](std::string& text) {
    size_t start = 0;
    for (size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
      const std::string_view line = std::string_view(text).substr(start, end - start);
      if (line.starts_with("event: ")) type = line.substr(7);
      if (line.starts_with("data: ") && !hear(std::exchange(type, {}), line.substr(6)))
        return false;
    }
    text.erase(0, start);
    return hear({}, {});
  });
  if (reply.status != 200) checked(reply);
}

}  // namespace weir
