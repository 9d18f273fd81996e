#include "state/layer_chains.h"

#include <algorithm>

#include "base/io_error.h"
#include "state/layer_file.h"

namespace weir {
namespace {

// Changes stay in every later manifest, so only much smaller ones are put there.
constexpr size_t kInlineChangesShare = 64;

}  // namespace

LayerChains::Written LayerChains::write(std::vector<NamedState> states, int64_t checkpoint) {
  Written written;
  for (NamedState& named : states) {
    Chain output;
    Chain& chain = named.is_output ? output : chains_[{named.name, named.task}];
    if (!named.is_repeat) write_layer(named, checkpoint, chain, written);
    named.state = nullptr;
    if (named.name.empty()) continue;
    auto state = std::ranges::find(written.states, named.name, &Manifest::State::name);
    if (state == written.states.end()) state = written.states.insert(state, {named.name});
    state->instances.push_back(chain.layers);
  }
  return written;
}

void LayerChains::write_layer(const NamedState& named, int64_t checkpoint, Chain& chain,
                              Written& written) {
  Storage& storage = folder_.storage();
  LayerWriter blocks(settings_.inline_bytes, [&] {
    const std::string name = layer_file_name(owner_, checkpoint, written.new_files++);
    const std::string path = folder_.layer_path(name);
    // Output is read again at once, to be committed.
    return LayerWriter::File{name,
                             named.is_output ? storage.create(path) : storage.create_bulk(path)};
  });
  while_doing("write a checkpoint to", folder_.path(), [&] {
    StateWriter writer(blocks, is_worth_building_on(chain));
    named.state(writer);
    StateWriter::Outcome outcome = writer.finish();
    std::ranges::move(outcome.after_commit, std::back_inserter(written.after_commit));

    if (!outcome.holds_changes) chain = {};
    if (chain.ends_without_keys) chain.layers.pop_back();
    const size_t share = outcome.holds_changes ? kInlineChangesShare : 1;
    chain.layers.push_back(blocks.finish(settings_.inline_bytes / share));
    chain.ends_without_keys = outcome.holds_changes && !blocks.has_keys();
  });
  written.new_bytes += chain.layers.back().bytes;
}

// Starting afresh once changes outweigh the whole keeps both writing and restoring within about
// twice what they must be.
bool LayerChains::is_worth_building_on(const Chain& chain) const {
  const std::vector<LayerRef>& layers = chain.layers;
  if (layers.empty() || layers[0].file.empty() || layers.size() >= settings_.most_layers) {
    return false;
  }
  uint64_t total = 0;
  for (const LayerRef& layer : layers) total += layer.bytes;
  return total < 2 * layers[0].bytes;
}

}  // namespace weir
