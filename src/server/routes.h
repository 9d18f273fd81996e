#pragma once

#include <functional>
#include <string>

#include "engine/node/service.h"

// What a node answers, apart from HTTP itself.
namespace weir {

struct HttpCall {
  std::string method;
  std::string path;
  std::string body;
  std::string last_event_id;
  std::string max_rows;  // The parameter of that name.
};

struct Answer {
  int status = 200;
  std::string content_type = "application/json";
  std::string body = {};
  // For a stream, in place of a body. It appends the next piece within a second or so, and returns
  // false after the last.
  std::function<bool(std::string& out)> more = {};
};

// It may block for some seconds.
Answer answer(Service& node, const HttpCall& call);
// Only the routes that change nothing.
Answer answer(const Monitor& monitor, const HttpCall& call);
Answer error_answer(int status, const std::string& message, const std::string& hint);

}  // namespace weir
