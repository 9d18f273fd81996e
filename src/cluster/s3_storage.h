#pragma once

#include "base/storage.h"
#include "cluster/s3_client.h"

namespace weir {

constexpr std::string_view kS3Scheme = "s3://";

// For a cluster's state, under paths that start as `url` does: "s3://bucket". A file appears when
// it is synced, and cannot be added to. There are no locks. Calls throw as the client does. The
// clock outlives it.
std::unique_ptr<Storage> make_s3_storage(const std::string& url, S3Settings settings,
                                         const Clock& clock);

}  // namespace weir
