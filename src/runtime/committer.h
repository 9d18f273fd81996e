#pragma once

#include <cstdint>

#include "state/snapshot.h"

namespace weir {

// Makes visible what the instances of one sink have prepared, once a checkpoint holds it.
//
// Checkpoints come one at a time: the next barrier starts only when commit() has returned. Both
// methods run on a thread that may block, and throw RunError.
class Committer {
 public:
  struct Saved {
    uint64_t lineage;            // That of the running job, unless it starts from a savepoint.
    int64_t checkpoint;          // Those that follow have higher numbers.
    const StateImage& prepared;  // Empty if the job ended, and is known to have committed it.
    int64_t generation = 0;      // Of the run that took it, as RunEnvironment has it.
  };

  virtual ~Committer() = default;

  // Called before any row. Commits `saved`, which a crash may have left committed in full, in part
  // or not at all, and discards what this lineage prepared after it. Null if no checkpoint knows
  // this sink, though an earlier run may still have prepared something.
  virtual void recover(const Saved* saved) = 0;
  // Called for every checkpoint, even if nothing was prepared.
  virtual void commit(int64_t checkpoint, const StateImage& prepared) = 0;

  // These two are for a cluster, where instances have no committer at hand. The first writes what
  // must stand before their output in a checkpoint that has any. The second is called now and then,
  // to discard what instances of earlier generations have left since recover().
  virtual void introduce(StateWriter& /*out*/) const {}
  virtual void tidy() {}
};

}  // namespace weir
