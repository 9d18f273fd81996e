#pragma once

#include <cstddef>
#include <cstdint>

namespace weir::bench {

enum class Waiting : uint8_t { Sleeps, Spins };

// The mean microseconds in which a message goes to another process and back, over TCP on loopback.
// Throws std::runtime_error if one comes back changed.
double bare_round_trip_us(int64_t trips, size_t bytes, Waiting waiting);

}  // namespace weir::bench
