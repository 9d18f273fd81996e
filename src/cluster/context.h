#pragma once

#include "cluster/draft.h"
#include "cluster/mesh.h"
#include "engine/node/bell.h"
#include "engine/node/leavers.h"

namespace weir {

// What the parts of a member's state machine share. All are called under its one lock, and none
// blocks there.
struct MemberContext {
  // Returns whether that long has passed since then, and otherwise has them tended when it has.
  bool has_passed(int64_t since_ns, int64_t wait_ns) {
    if (now_ns >= since_ns + wait_ns) return true;
    wake_ns = std::min(wake_ns, since_ns + wait_ns);
    return false;
  }
  void send(NodeId to, const Message& message) { mesh.send(to, encode_message(message)); }
  bool reaches(NodeId node) const { return node == self || mesh.connection_to(node); }

  const MemberSite& site;
  Registry& registry;
  Mesh& mesh;
  Bell& bell;
  Errands& errands;
  Leavers& leavers;
  MemoryPool& memory;
  Random random;

  NodeId self = 0;
  std::shared_ptr<const ClusterView> view = registry.view();
  int64_t now_ns = 0;
  int64_t wake_ns = INT64_MAX;
  bool has_news = false;  // That the other nodes should have before the next report is due.
};

// The text of a failure, with no secret in it.
Trouble trouble_of(const std::exception_ptr& failure, bool is_outside);

}  // namespace weir
