#pragma once

#include <set>

#include "cluster/directory.h"
#include "cluster/records.h"
#include "state/state_folder.h"

// A cluster's part of the shared folder. All here blocks, and throws RunError.
namespace weir {

struct ClusterStore {
  // Finds the cluster that the directory names, or founds it. Throws SqlError if `path` is not the
  // folder that its other nodes have.
  static ClusterStore open(Directory& directory, Storage& storage, const std::string& path,
                           const std::string& name);

  std::string secret_path() const { return folder + "/secret"; }

  Storage& storage;
  std::string name;
  uint64_t id = 0;
  std::string folder;
  std::string secret;  // Whoever can read the checkpoints may be a member.
};

// The files of one query. Each name starts with the generation that wrote it, and none is ever
// written twice, so a node that was given up for lost can spoil nothing.
class QueryStore {
 public:
  QueryStore(const ClusterStore& cluster, int64_t serial);

  const StateFolder& folder() const { return folder_; }
  static std::string layer_owner(int64_t generation, std::string_view writer);
  static std::string file_of(const CheckpointRef& checkpoint);

  void prepare() const;
  // It is durable then, with the names of its layers, but only the directory commits it.
  void write(const CheckpointRef& place, const StoredCheckpoint& checkpoint) const;
  StoredCheckpoint read(const CheckpointRef& place) const;
  StateImage load(const Manifest::State& state) const;
  Snapshot load(const std::vector<Manifest::State>& states) const;
  void copy_layer(const QueryStore& from, const std::string& name, const std::string& copy) const;

  // Removes the files of that generation and earlier ones, but for those that are `kept`.
  void prune(int64_t generation, const std::set<std::string>& kept) const;
  void remove_all() const;

 private:
  std::string layers() const { return folder_.path() + "/layers"; }

  StateFolder folder_;
};

}  // namespace weir
