#pragma once

#include <memory>
#include <string>

#include "formats/registry/registry_options.h"

namespace weir {

struct RegistryReply {
  // Whether the registry itself says that it lacks what was asked for. A proxy or a wrong path
  // gives status 404 too, and that tells nothing about a schema.
  bool is_not_found() const;
  // ": " and the registry's own words, or nothing.
  std::string explanation() const;

  int status = 0;
  std::string body;
};

// The way to a schema registry. Used by one thread at a time.
class RegistryLink {
 public:
  virtual ~RegistryLink() = default;

  // A GET, or a POST if there is a body. Blocks. Throws Unavailable if no server gives an answer of
  // its own, and RunError if one cannot be trusted. Requires: `path` is percent-encoded.
  virtual RegistryReply request(const std::string& path, const std::string& body) = 0;
};

// Over HTTP or HTTPS, to whichever of the URLs answers. It connects only for a request.
// Throws SqlError for a key store that cannot be opened.
std::unique_ptr<RegistryLink> make_http_link(const RegistryOptions& options);

}  // namespace weir
