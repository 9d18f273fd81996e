#include "connectors/app/endpoint.h"

#include "base/source_place.h"
#include "data/bytes.h"
#include "data/shape_change.h"
#include "plan/app_parts.h"
#include "state/misfit.h"

namespace weir {
namespace {

constexpr uint8_t kVersion = 1;

}  // namespace

Endpoint::Endpoint(std::shared_ptr<const detail::Graph> graph, size_t node, const StateImage* saved,
                   const std::string& state_label)
    : graph_(std::move(graph)),
      node_(graph_->nodes[node]),
      title_(member_in_words(*graph_, node)),
      place_(place_of(node_.place)),
      object_(*node_.state),
      is_restored_(saved != nullptr) {
  if (!saved) return;
  if (saved->common.size() != 1) ByteReader::damaged();
  ByteReader in(saved->common[0]);
  in.expect_version(kVersion);
  watermark = in.number();
  has_ended = in.number() != 0;
  ShapeChange change(decode_shape(in.text()), node_.state->shape, object_.packed());
  if (!change.obstacle().empty())
    refuse_saved_state(title_, change.obstacle(), state_label, place_);
  node_.state->load(object_.get(), change.apply(in.text()).data());
}

// A crash may have come between the checkpoint and its commit.
void Endpoint::start() {
  const detail::EndpointHooks& hooks = node_.endpoint;
  const bool commits = is_restored_ && hooks.on_commit;
  const std::string saved = commits ? object_.packed() : "";
  if (hooks.on_start) hooks.on_start(object_.get());
  if (commits) hooks.on_commit(object_.get(), UserObject(*node_.state, saved.data()).get());
}

void Endpoint::end() {
  if (std::exchange(has_ended, true)) return;
  use([&](void* instance) {
    if (node_.endpoint.on_end) node_.endpoint.on_end(instance);
  });
}

std::string Endpoint::checkpoint() {
  use([&](void* instance) {
    if (node_.endpoint.on_checkpoint) node_.endpoint.on_checkpoint(instance);
  });
  return object_.packed();
}

void Endpoint::commit(const std::string& packed) {
  use([&](void* instance) {
    if (!node_.endpoint.on_commit) return;
    node_.endpoint.on_commit(instance, UserObject(*node_.state, packed.data()).get());
  });
}

void Endpoint::commit_at_once() { commit(checkpoint()); }

FrozenState Endpoint::freeze() {
  std::string head(1, kVersion);
  put_number(head, watermark);
  put_number(head, has_ended);
  put_text(head, encode_shape(node_.state->shape));
  return [self = shared_from_this(), head,
          packed = std::make_shared<const std::string>(checkpoint())](StateWriter& out) {
    std::string common = head;
    put_text(common, *packed);
    out.add_common(common);
    if (!self->node_.endpoint.on_commit) return;
    out.after_commit([self, packed] {
      const std::lock_guard lock(self->mutex);
      self->commit(*packed);
    });
  };
}

}  // namespace weir
