#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace weir {

// The seam behind which ZooKeeper keeps what a cluster agrees on: small values under paths such as
// "queries/17", with at most one slash. Safe for any thread.
class Directory {
 public:
  struct Entry {
    std::string value;
    int64_t version = 0;
    int64_t created = 0;  // Rises with every creation in the directory.
  };
  using Entries = std::map<std::string, std::shared_ptr<const Entry>>;

  struct Edit {
    std::string path;
    std::optional<std::string> value;     // With none, it is removed.
    std::optional<int64_t> version = {};  // That it must have. With none, it must not exist.
    bool is_leased = false;               // It goes when this lease ends.
  };

  struct Lease {
    int64_t number = 1;  // Rises when one has ended, or may have.
    bool is_in_touch = false;
  };

  virtual ~Directory() = default;

  // These two do not block. `on_change` is called on any thread, when entries or the lease may
  // have.
  virtual void watch(std::function<void()> on_change) = 0;
  virtual Lease lease() = 0;

  // Ends the lease now, and takes no other. It blocks.
  virtual void resign() = 0;

  // These two block, and throw Unavailable. What is read may be a moment old, but is never older
  // than what was read or written before. Paths under "names/" are only claims, and are not read.
  virtual Entries read() = 0;
  // Makes all or none, and returns which. After Unavailable nobody knows. Throws RunError if they
  // come to about a megabyte.
  virtual bool apply(const std::vector<Edit>& edits) = 0;
};

}  // namespace weir
