#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulate/forecast/key_census.h"

namespace weir::forecast {

// Results that are held back until a window ends.
struct Firing {
  // One of the two is not 0: windows go by the clock, or by the event times of a replayed input.
  double period = 0;
  double period_rows = 0;  // Of all sources together.
  double periods_in_window = 1;
  double cpu_per_result = 0;

  // An aggregate gives a result for each key. Others give some for each row that they take.
  std::optional<KeyProfile> keys;
  double keyed_share = 1;   // The rows that those keys come from, for each that the sources read.
  bool is_partial = false;  // Each instance has some rows of every key.
  double yield = 1;         // For each key, or each row.

  double seconds_at(double rate) const { return period > 0 ? period : period_rows / rate; }
};

// One operator, as measured.
struct Stage {
  enum class Place { Source, WithInput, OnOneWorker, ByKey, WhereMade };

  std::string name;
  size_t line = 0;
  std::vector<size_t> inputs;  // Earlier stages.
  Place place = Place::WithInput;
  size_t turn = 0;  // Among the tasks that are dealt to one worker each.
  bool is_sink = false;
  KeyProfile keys = {};

  double gain = 1;         // The rows that it takes, for each that its inputs give.
  double selectivity = 1;  // Those that it gives at once, for each that it takes.
  std::optional<double> selectivity_flat_out = {};
  double cpu_per_call = 0;
  double cpu_per_row = 0;
  double cpu_per_row_flat_out = 0;
  double roaming_share = 0;  // Of its work, which any worker of the node may do.
  double aside_per_row = 0;  // On threads other than the workers,
  double most_aside = 1;     // which can take this many cores.
  std::optional<Firing> firing = {};

  // For a row of its input that comes from another node.
  double wire_bytes = 0;
  double wire_cpu = 0;

  // For a source.
  double share = 0;  // Of the rate. 0 for a table that is read once, at the start.
  double pause = 0;  // For which it lets rows gather.
  bool reads_ahead = false;
  size_t most_readers = 1;  // In a cluster.
};

struct Pipeline {
  std::vector<Stage> stages;
  double batch_rows = 4096;

  // Of the machine.
  double wake_delay = 0;
  std::vector<double> stalls = {};
  double stalls_per_second = 0;    // Of one worker.
  std::vector<double> tempo = {};  // How long work takes in each of some spells, beside the mean.
  double spell = 0.01;
  double cpu_per_message = 0;  // Between nodes, at both ends together.
};

struct Machines {
  size_t workers() const { return nodes * threads; }

  size_t nodes = 1;
  size_t threads = 1;  // These two are of each.
  size_t cores = 1;
  double link_delay = 0;
  double link_bytes_per_second = 1e9;
};

}  // namespace weir::forecast
