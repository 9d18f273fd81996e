#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/storage.h"
#include "state/manifest.h"
#include "state/snapshot.h"

namespace weir {

// A folder of checkpoints: a manifest for each, and the layer files that they share.
//
// Methods block, and throw RunError. Those that find fault with the user's choice of folder throw
// SqlError. A query's name is fit for a file and holds no dot.
class StateFolder {
 public:
  // For reading only, so a job may be running in it.
  static StateFolder open(Storage& storage, const std::string& path);
  // For this process alone to write to. A folder that is new gets `new_id`, which is random.
  static StateFolder claim(Storage& storage, const std::string& path, uint64_t new_id);
  // One query's in a cluster. It has no lock, label or manifests, since the directory says who may
  // write and what is committed. It is not touched yet.
  static StateFolder shared(Storage& storage, const std::string& path, uint64_t id);
  // An empty folder, which becomes a savepoint only with seal_savepoint().
  static StateFolder begin_savepoint(Storage& storage, const std::string& path);
  void seal_savepoint();

  Storage& storage() const { return *storage_; }
  const std::string& path() const { return path_; }
  uint64_t id() const { return id_; }

  std::vector<std::string> queries() const;
  // The numbers of its checkpoints, rising.
  std::vector<int64_t> checkpoints(const std::string& query) const;
  Manifest read_manifest(const std::string& query, int64_t number) const;
  std::optional<Manifest> read_latest(const std::string& query) const;
  // Opens the files, so the result can be read even if they are then removed.
  std::unique_ptr<ReadableFile> open_layer_file(const std::string& name) const;
  StateImage load(const std::string& query, int64_t number, const Manifest::State& state) const;
  Snapshot load(const std::string& query, const Manifest& manifest) const;

  std::string layer_path(const std::string& name) const;
  // Commits the checkpoint. Requires: the content of its files is durable.
  void write_manifest(const std::string& query, const Manifest& manifest, bool has_new_files);
  // A node has one file in place of manifests, which holds those of all its queries.
  std::optional<std::string> read_node_file() const;
  void write_node_file(std::string_view bytes, bool has_new_files);
  // Throws SqlError.
  void refuse_if_a_node() const;
  std::string node_file_path() const { return path_ + "/node"; }
  std::vector<std::string> layer_files() const;
  void remove_layer_file(const std::string& name) { remove(layer_path(name)); }
  // Removes what none of `kept` needs, among the query's files.
  void remove_all_but(const std::string& query, const std::vector<Manifest>& kept);
  // Removes what a checkpoint after `number` left before it could be committed.
  void remove_unfinished(const std::string& query, int64_t number);

 private:
  StateFolder(Storage& storage, std::string path) : storage_(&storage), path_(std::move(path)) {}

  bool read_label();
  void write_label();
  void prepare_folders();
  void sync_layers();
  std::string manifest_path(const std::string& query, int64_t number) const;
  std::vector<std::string> list(std::string_view subfolder) const;
  std::string read_file(const std::string& path) const;
  void write_file(const std::string& path, std::string_view bytes);
  void remove(const std::string& path);

  Storage* storage_;
  std::string path_;
  uint64_t id_ = 0;
  bool is_savepoint_ = false;
  std::unique_ptr<FileLock> lock_;
};

// The name of a checkpoint's n-th new layer file.
std::string layer_file_name(const std::string& query, int64_t checkpoint, size_t n);

}  // namespace weir
