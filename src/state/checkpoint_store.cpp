#include "state/checkpoint_store.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace weir {
namespace {

// The one before the last is the way out if the last is ever damaged.
constexpr size_t kKept = 2;

}  // namespace

CheckpointStore::CheckpointStore(StateFolder& folder, std::string query,
                                 std::optional<Manifest> latest, CheckpointId origin,
                                 Settings settings)
    : folder_(folder),
      query_(std::move(query)),
      origin_(latest ? latest->origin : origin),
      number_(latest ? latest->id.number : origin.number),
      chains_(folder, query_, settings) {
  if (latest) kept_.push_back(std::move(*latest));
}

CheckpointStore::Written CheckpointStore::write(std::vector<NamedState> states,
                                                Manifest::Moment moment, Timestamp time) {
  if (!std::exchange(has_written_, true)) {
    folder_.remove_unfinished(query_, kept_.empty() ? 0 : number_);
  }
  Written written{number_ + 1};
  Manifest manifest{{folder_.id(), written.number}, origin_, time, moment};
  try {
    LayerChains::Written layers = chains_.write(std::move(states), written.number);
    manifest.states = std::move(layers.states);
    written.new_bytes = layers.new_bytes;
    written.after_commit = std::move(layers.after_commit);
    folder_.write_manifest(query_, manifest, layers.new_files > 0);
  } catch (...) {
    withdraw();
    throw;
  }
  number_ = written.number;
  kept_.push_back(std::move(manifest));
  return written;
}

// Gives a full disk its room back, unless the manifest is in place after all.
void CheckpointStore::withdraw() {
  try {
    const std::vector<int64_t> numbers = folder_.checkpoints(query_);
    folder_.remove_unfinished(query_, numbers.empty() ? 0 : numbers.back());
  } catch (const RunError&) {  // NOLINT(bugprone-empty-catch): the next run removes them.
  }
}

StateImage CheckpointStore::read_back(const std::string& name) const {
  const std::vector<Manifest::State>& states = kept_.back().states;
  const auto state = std::ranges::find(states, name, &Manifest::State::name);
  return state == states.end() ? StateImage() : folder_.load(query_, number_, *state);
}

void CheckpointStore::empty_states(std::span<const std::string> names) {
  for (Manifest::State& state : kept_.back().states) {
    if (std::ranges::count(names, state.name) > 0) state.instances.clear();
  }
  folder_.write_manifest(query_, kept_.back(), false);
}

void CheckpointStore::prune() {
  if (kept_.size() > kKept) kept_.erase(kept_.begin(), kept_.end() - kKept);
  folder_.remove_all_but(query_, kept_);
}

}  // namespace weir
