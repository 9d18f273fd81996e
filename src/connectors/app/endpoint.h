#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "base/time.h"
#include "base/user_code.h"
#include "data/user_object.h"
#include "state/snapshot.h"
#include "weir/detail/graph.h"

namespace weir {

// The struct of an adapter or a sink, with its part in checkpoints. Hold the mutex for every call
// but the constructor: a commit comes from a thread of its own. Calls throw RunError for an
// exception of the user's.
class Endpoint : public std::enable_shared_from_this<Endpoint> {
 public:
  // `saved` is null at a first start. Throws SqlError if it does not fit.
  Endpoint(std::shared_ptr<const detail::Graph> graph, size_t node, const StateImage* saved,
           const std::string& state_label);

  const detail::GraphNode& node() const { return node_; }

  // Calls `action` with the struct, which is started first if need be.
  template <typename Action>
  void use(Action action) {
    try {
      if (!std::exchange(has_started_, true)) start();
      action(object_.get());
    } catch (...) {
      rethrow_for_user(title_ + " failed", place_);
    }
  }

  // Calls on_end(), unless some run has.
  void end();
  // Once the result is in a checkpoint, on_commit() is called.
  FrozenState freeze();
  // In its place, for a job that has ended and takes no checkpoints.
  void commit_at_once();

  std::mutex mutex;
  // These two are saved with it.
  Timestamp watermark = kNoWatermark;
  bool has_ended = false;

 private:
  void start();
  std::string checkpoint();
  void commit(const std::string& packed);

  std::shared_ptr<const detail::Graph> graph_;
  const detail::GraphNode& node_;
  std::string title_;
  std::string place_;
  UserObject object_;
  bool is_restored_ = false;
  bool has_started_ = false;
};

}  // namespace weir
