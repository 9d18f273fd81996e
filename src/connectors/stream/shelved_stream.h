#pragma once

#include <memory>
#include <string>

#include "connectors/connector.h"

// A named stream in a cluster. Each of its writer's checkpoints that has rows becomes a numbered
// file in the shared folder, which any node can read, and read again. `stream` is from stream_of().
namespace weir {

std::unique_ptr<Source> make_shelf_source(const std::string& stream, const ReadRequest& request);
std::unique_ptr<Sink> make_shelf_sink(const WriteRequest& request);
std::unique_ptr<Committer> make_shelf_committer(const std::string& stream,
                                                const CommitRequest& request);

}  // namespace weir
