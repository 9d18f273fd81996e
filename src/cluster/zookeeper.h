#pragma once

#include "cluster/directory.h"

namespace weir {

// Keeps the entries under /weir/`cluster`. It connects in the background, and again whenever it
// must. A lease is a session. It is given up once ZooKeeper has been out of reach for its time-out,
// since only ZooKeeper could say whether it has ended.
//
// `hosts` is "HOST:PORT,HOST:PORT", perhaps with a path. Throws SqlError.
std::unique_ptr<Directory> open_zookeeper(const std::string& hosts, const std::string& cluster,
                                          int64_t timeout_ms);

}  // namespace weir
