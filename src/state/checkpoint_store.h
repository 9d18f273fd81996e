#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "state/layer_chains.h"

namespace weir {

// Writes the checkpoints of one run of one query, each building on the last where that pays.
// Methods block. After one has thrown, what was stored is unharmed and this is of no more use.
class CheckpointStore {
 public:
  using Settings = LayerChains::Settings;

  struct Written {
    int64_t number = 0;
    uint64_t new_bytes = 0;
    std::vector<std::function<void()>> after_commit;
  };

  // `latest` is the query's newest in this folder. Otherwise it starts from `origin`, if any.
  CheckpointStore(StateFolder& folder, std::string query, std::optional<Manifest> latest,
                  CheckpointId origin, Settings settings);

  // Once it returns, the checkpoint is durable. Each state is let go as soon as it is written.
  Written write(std::vector<NamedState> states, Manifest::Moment moment, Timestamp time);
  // What the last write() stored under a name.
  StateImage read_back(const std::string& name) const;
  // Stores the last checkpoint again, with nothing under these names.
  void empty_states(std::span<const std::string> names);
  // Removes all but the last two checkpoints.
  void prune();

 private:
  void withdraw();

  StateFolder& folder_;
  std::string query_;
  CheckpointId origin_;
  int64_t number_;  // Of the last checkpoint.
  bool has_written_ = false;
  std::vector<Manifest> kept_;
  LayerChains chains_;
};

}  // namespace weir
