#include "connectors/file/part_committer.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/text.h"
#include "data/bytes.h"

namespace weir {
namespace {

constexpr uint8_t kStateVersion = 1;

// Of all writers, in the order of their names.
PreparedParts gather(const StateImage& image) {
  PreparedParts all;
  for (const std::string& bytes : image.common) {
    PreparedParts one = PreparedParts::from_bytes(bytes);
    all.last_stamp = std::max(all.last_stamp, one.last_stamp);
    all.footer = std::move(one.footer);
    all.files.insert(all.files.end(), one.files.begin(), one.files.end());
  }
  std::ranges::sort(all.files, {}, &PartFile::name);
  return all;
}

}  // namespace

std::string PreparedParts::to_bytes() const {
  std::string out(1, kStateVersion);
  put_number(out, last_stamp);
  put_text(out, footer);
  for (const PartFile& file : files) {
    put_text(out, file.partition);
    put_text(out, file.name);
    put_number(out, file.size);
    put_number(out, file.is_complete);
  }
  return out;
}

PreparedParts PreparedParts::from_bytes(std::string_view bytes) {
  ByteReader in(bytes);
  in.expect_version(kStateVersion);
  PreparedParts parts{in.number(), std::string(in.text())};
  while (!in.done()) {
    parts.files.push_back({std::string(in.text()), std::string(in.text()),
                           static_cast<uint64_t>(in.number()), in.number() != 0});
  }
  return parts;
}

PartCommitter::PartCommitter(const PathPattern& pattern, const CommitRequest& request)
    : folder_(request.environment.storage, pattern, request.lineage,
              request.environment.generation),
      lineage_(request.lineage),
      environment_(request.environment),
      meter_(request.meter) {
  folder_.prepare();
}

void PartCommitter::commit(int64_t, const StateImage& prepared) {
  const MeteredIo io(meter_);
  for (const PartFile& file : gather(prepared).files) {
    if (file.is_complete) folder_.publish(file);
  }
}

void PartCommitter::recover(const Saved* saved) {
  // A new leader of the same generation finds all published, and the writers still at work.
  if (saved && saved->generation != 0 && saved->generation == environment_.generation) return;
  const MeteredIo io(meter_);
  const PreparedParts parts = saved ? gather(saved->prepared) : PreparedParts();
  recovered_stamp_ = parts.last_stamp;
  std::set<std::string> partitions;
  std::vector<std::string> missing;
  for (const PartFile& file : parts.files) {
    if (!recover_file(*saved, file, parts.footer)) missing.push_back(folder_.shown(file));
    partitions.insert(file.partition);
  }
  // The last run may have died between a rename and its sync, and no later checkpoint lists these.
  for (const std::string& partition : partitions) folder_.sync_names(partition);
  folder_.discard_staged();
  if (missing.empty()) return;
  environment_.warn(fmt::format(
      "cannot find {} that checkpoint {} wrote, such as '{}'\n  hint: all is well if a reader has "
      "taken it; if the folder was emptied or the path changed, its rows are not written again",
      counted(missing.size(), "file"), saved->checkpoint, printable(missing.front())));
}

bool PartCommitter::recover_file(const Saved& saved, const PartFile& file,
                                 const std::string& footer) const {
  const PartFolder origin = folder_.owned_by(saved.lineage, saved.generation);
  if (origin.is_published(file)) return true;
  const std::optional<uint64_t> size = origin.staged_size(file);
  if (!size) return origin.is_published(file);
  if (*size < file.size) {
    throw RunError(
        fmt::format("the unfinished file has {}, but the checkpoint says {}",
                    counted(*size, "byte"), with_commas(file.size)),
        "put back the hidden file of that name as it was, or remove it to go on without its rows",
        folder_.shown(file));
  }
  if (file.is_complete) {
    origin.publish(file);
  } else if (saved.lineage == lineage_ && saved.generation == 0) {
    folder_.truncate(file);
    complete(file, footer);
  } else {
    // An earlier generation, or the job that a savepoint came from, may still be writing it.
    PartFile copy = file;
    copy.name.insert(copy.name.rfind('.'), fmt::format("-{}", file.size));
    if (folder_.is_published(copy)) return true;
    folder_.copy(origin, file, copy);
    complete(copy, footer);
  }
  return true;
}

void PartCommitter::complete(const PartFile& file, const std::string& footer) const {
  if (!footer.empty()) folder_.append(file, footer);
  folder_.sync(file);
  folder_.publish(file);
}

}  // namespace weir
