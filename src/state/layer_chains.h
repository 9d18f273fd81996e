#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "state/named_state.h"
#include "state/state_folder.h"

namespace weir {

// Writes the successive states of one job as layers, each building on the last where that pays.
// It blocks, and is of no more use once it has thrown.
class LayerChains {
 public:
  struct Settings {
    // A state of at most this size lives in the manifest, and is always written whole.
    size_t inline_bytes = 64 << 10;
    size_t most_layers = 128;
  };

  struct Written {
    std::vector<Manifest::State> states;
    size_t new_files = 0;  // Their content is durable, but not their names.
    uint64_t new_bytes = 0;
    std::vector<std::function<void()>> after_commit;
  };

  // The names of its files start with `owner`.
  LayerChains(const StateFolder& folder, std::string owner, Settings settings)
      : folder_(folder), owner_(std::move(owner)), settings_(settings) {}

  // Each state is let go as soon as it is written.
  Written write(std::vector<NamedState> states, int64_t checkpoint);

 private:
  // The layers of one instance.
  struct Chain {
    std::vector<LayerRef> layers;
    bool ends_without_keys = false;  // The last layer will be of no use once another follows.
  };

  void write_layer(const NamedState& named, int64_t checkpoint, Chain& chain, Written& written);
  bool is_worth_building_on(const Chain& chain) const;

  const StateFolder& folder_;
  std::string owner_;
  Settings settings_;
  std::map<std::pair<std::string, size_t>, Chain> chains_;  // By name and task.
};

}  // namespace weir
