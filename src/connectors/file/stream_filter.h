#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "base/storage.h"

namespace weir {

// Turns the bytes of a stream into others.
class Codec {
 public:
  virtual ~Codec() = default;

  // Takes what it can from the front of `in`, and returns how much of `out` it filled. `has_ended`
  // says that nothing follows `in`. Throws RunError, with no place.
  virtual size_t run(std::string_view& in, bool has_ended, std::span<char> out) = 0;
  // Whether from now on it would change nothing.
  virtual bool is_done() const { return false; }
};

// The codec that changes nothing.
std::unique_ptr<Codec> make_plain_codec();

// Gives null while the start of the stream is too short to tell, unless that `is_all` of it.
using ChooseCodec = std::function<std::unique_ptr<Codec>(std::string_view start, bool is_all)>;

std::unique_ptr<InputStream> filter(std::unique_ptr<InputStream> stream, ChooseCodec choose);

}  // namespace weir
