#pragma once

#include <list>

#include "base/clock.h"
#include "base/hash.h"
#include "cluster/directory.h"

namespace weir {

// ZooKeeper as its clients see it, in one thread.
class SimulatedEnsemble {
 public:
  class Client final : public Directory {
   public:
    explicit Client(SimulatedEnsemble& ensemble);
    Client(const Client&) = delete;
    ~Client() override;

    void watch(std::function<void()> on_change) override { on_change_ = std::move(on_change); }
    Lease lease() override { return lease_; }
    void resign() override;
    Entries read() override;
    bool apply(const std::vector<Edit>& edits) override;

    // Called whenever its process could run. Returns whether it had news for that.
    bool step();
    void expire() { ensemble_.end_session(session_); }

    bool is_cut_off = false;

   private:
    friend class SimulatedEnsemble;

    void require_touch() const;

    SimulatedEnsemble& ensemble_;
    std::function<void()> on_change_;
    Lease lease_;
    int64_t session_ = 0;
    int64_t heard_ns_ = 0;
    int64_t news_ns_ = INT64_MAX;
    bool has_resigned_ = false;
  };

  SimulatedEnsemble(const Clock& clock, Random& random, int64_t timeout_ms)
      : clock_(clock), random_(random), timeout_ns_(timeout_ms * kNanosPerMilli) {}

  // Ends the sessions that have been silent for too long.
  void step();

  bool is_down = false;
  // One call in this many loses its connection, before or after it has had its effect. 0 for none.
  uint64_t calls_per_doubt = 0;
  int64_t most_watch_delay_ns = kNanosPerMilli;
  Directory::Entries entries;

 private:
  void end_session(int64_t session);
  void announce();
  void maybe_doubt();

  const Clock& clock_;
  Random& random_;
  int64_t timeout_ns_;
  std::list<Client*> clients_;
  std::map<int64_t, int64_t> sessions_;  // When each was last heard.
  std::map<std::string, int64_t> leases_;
  int64_t numbers_ = 1'000;
};

}  // namespace weir
