#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include <weir/weir.h>

// An adapter and a sink that carry ping-pong's balls between two processes.
namespace s4 {

constexpr size_t kLongestPayload = 256;

struct Ball {
  int32_t pair = 0;
  int64_t seq = 0;
  int64_t sent_ns = 0;
  std::string_view payload;
};

struct WireReader {
  const int socket;
  int64_t balls_left;

  weir::Flow read(weir::AdapterContext& context);
};

struct WireWriter {
  const int socket;

  void on(const Ball& ball) const;
};

// Runs `play` in a child process. Both get an end of one socket.
int start_other_process(const std::function<void(int socket)>& play);

}  // namespace s4
