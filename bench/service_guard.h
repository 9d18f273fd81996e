#pragma once

#include <sys/types.h>

#include <string>

namespace weir::bench {

// The path of tools/services.
const char* services_tool();

// Deletes a server of tools/services when this object or this process ends.
class ServiceGuard {
 public:
  ServiceGuard(const std::string& server, const std::string& folder);
  ServiceGuard(const ServiceGuard&) = delete;
  ~ServiceGuard();

 private:
  int input_;
  pid_t process_;
};

}  // namespace weir::bench
