#pragma once

#include "runtime/element.h"

namespace weir::forecast {

// CPU time at both ends together.
struct SocketCosts {
  double per_message = 0;
  double per_byte = 0;
};

// By a connection of its own over loopback. Throws RunError if it cannot make one.
SocketCosts measure_socket_costs();

struct WireCosts {
  double bytes_per_row = 0;
  double cpu_per_row = 0;
};

// For rows like these. Requires: there are some.
WireCosts measure_wire_costs(const Element& rows, const SocketCosts& socket);

}  // namespace weir::forecast
