#pragma once

#include <string>

#include "base/buffer.h"
#include "weir/detail/state.h"

namespace weir {

// One struct of a user's, which starts as its prototype. The type outlives it.
class UserObject {
 public:
  explicit UserObject(const detail::StateType& type) : type_(type), room_(type.size) {
    type.construct(room_.data());
  }
  UserObject(const detail::StateType& type, const char* packed) : UserObject(type) {
    type.load(get(), packed);
  }
  UserObject(const UserObject&) = delete;
  ~UserObject() { type_.destroy(get()); }

  void* get() const { return room_.data(); }

  std::string packed() const {
    std::string bytes;
    type_.save(get(), bytes);
    return bytes;
  }

 private:
  const detail::StateType& type_;
  Buffer room_;
};

}  // namespace weir
