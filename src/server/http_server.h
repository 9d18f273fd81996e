#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/routes.h"

namespace weir {

struct HttpSettings {
  std::string address;  // HOST:PORT. Port 0 takes any that is free.
  std::string token;    // Empty for none, which only a loopback address may have.
  std::optional<std::string> certificate_path;
  std::optional<std::string> key_path;
  std::vector<std::string> host_names;  // That it may be called by, beside addresses and localhost.
};

// Checks each request, and passes on those that may be answered. It stops when it is destroyed.
class HttpServer {
 public:
  // Takes the port. Throws SqlError.
  explicit HttpServer(HttpSettings settings);
  ~HttpServer();

  const std::string& url() const;
  bool is_loopback() const;
  // `handler` is called on many threads at once.
  void start(std::function<Answer(const HttpCall&)> handler);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace weir
