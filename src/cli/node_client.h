#pragma once

#include <functional>
#include <string>

#include <nlohmann/json.hpp>

#include "cli/arguments.h"

namespace weir {

// Empty if there is none. Throws SqlError.
std::string token_of(const Arguments& arguments);

// Calls a node's API. Methods throw RunError if it cannot be reached.
class NodeClient {
 public:
  using Json = nlohmann::ordered_json;

  // The node has answered with an error.
  struct Rejected {
    ExitStatus status;
    std::string text;
  };

  explicit NodeClient(const Arguments& arguments);

  // A refusal by admission is an answer. Throws Rejected.
  Json call(const std::string& method, const std::string& path, const Json& body = {}) const;
  // Gives each event's type and data, until that returns false or the stream ends. The type is
  // empty for a row, and both are for a sign of life.
  void listen(const std::string& path,
              const std::function<bool(std::string_view, std::string_view)>& hear) const;

  static std::string path_of(const std::string& query);

 private:
  struct Reply {
    int status = 0;
    std::string body;
  };
  Reply send(const std::string& method, const std::string& path, const std::string& body,
             const std::function<bool(std::string&)>& take_piece) const;
  Json checked(const Reply& reply) const;

  std::string url_;
  std::string token_;
  std::optional<std::string> authority_path_;
};

}  // namespace weir
