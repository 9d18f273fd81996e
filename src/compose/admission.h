#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Whether new work fits, and what it does to each query's latency. Times are in seconds, and loads
// in processors.
namespace weir {

// What one job takes, measured or estimated.
struct Cost {
  double load = 0;          // On the workers that it is placed on.
  double roaming_load = 0;  // Chores, which any idle worker takes.
  double step = 0;          // The mean time of one of its turns.
  double burst = 0;         // The work of one firing of its windows, which is part of the load.
  double period = 0;        // Between those. 0 if it has none.
  bool is_elastic = false;  // It works off a backlog, with whatever CPU is left.

  double total_load() const { return load + roaming_load; }
};

struct Work {
  Cost cost;
  std::vector<size_t> workers;   // It is spread evenly. Empty until it is placed.
  bool can_spread = false;       // Over all workers, if one is too few.
  std::optional<double> target;  // The tightest among its queries.
  int64_t id = 0;
  int64_t input = 0;      // The id of a work that feeds it, or 0.
  size_t samples = 0;     // Of its cost, since it was placed.
  bool can_move = false;  // Just now.
};

struct Client {
  std::string name;
  std::vector<size_t> works;  // All that its rows pass through.
  std::optional<double> target;
  double excess = 0;  // By how much its measured p99 was above the model's for the same time.
};

struct Workload {
  size_t workers = 1;
  double spare_cores = 1;  // What the kernel leaves for all the workers together.
  std::vector<Work> works;
  std::vector<Client> clients;
};

constexpr double kMostLoad = 0.9;

class Projection {
 public:
  // The workload outlives it.
  explicit Projection(const Workload& workload);

  double load_of(size_t worker) const { return loads_[worker]; }
  // By the model alone. Infinite if a worker on its way is saturated.
  double p99_of(const Client& client) const;

 private:
  const Workload& workload_;
  std::vector<double> loads_;
  std::vector<double> steady_loads_;  // Without bursts and chores.
  // By worker: each target, rising, with the bursts of all work that is at least as urgent.
  std::vector<std::vector<std::pair<double, double>>> bursts_;
};

struct Refusal {
  std::string victim;  // The query that would suffer.
  std::string reason;
  std::string remedy;
};

// Its remedy is only that of a longer target, and ends so that another can follow.
Refusal missed_target(const std::string& query, bool is_new, double projected, double target);

// The works from `first_new` on, and the last client, are those that ask. Requires: all are placed.
std::optional<Refusal> judge(const Workload& workload, size_t first_new);

}  // namespace weir
