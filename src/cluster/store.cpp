#include "cluster/store.h"

#include <charconv>

#include <fmt/core.h>

#include "base/digest.h"
#include "base/hash.h"
#include "base/io_error.h"
#include "base/text.h"
#include "state/stored_file.h"

namespace weir {
namespace {

constexpr FileHeading kIdentityHeading{"WEIRCLID", 1};
constexpr FileHeading kSecretHeading{"WEIRSCRT", 1};
constexpr const char* kIdentity = "identity";

void write_new_file(Storage& storage, const std::string& path, std::string_view bytes) {
  while_doing("write", path, [&] {
    const std::unique_ptr<WritableFile> file = storage.create(path);
    file->append(bytes);
    file->sync();
    storage.sync_folder(path.substr(0, path.rfind('/')));
  });
}

}  // namespace

// The directory has the secret's hash, which also names the cluster's folder.
ClusterStore ClusterStore::open(Directory& directory, Storage& storage, const std::string& path,
                                const std::string& name) {
  const auto named_by = [&](std::string_view hash) {
    const uint64_t id = stable_hash(hash);
    return ClusterStore{storage, name, id, fmt::format("{}/{}-{:016x}", path, name, id)};
  };
  Directory::Entries entries = directory.read();
  while (!entries.contains(kIdentity)) {
    const std::string secret = random_bytes(32);
    const ClusterStore founded = named_by(sha256(secret));
    before_start({}, [&] {
      while_doing("keep state in", path, [&] { storage.prepare_folder(founded.folder); });
    });
    write_new_file(storage, founded.secret_path(), seal(kSecretHeading, secret));
    if (!directory.apply({{kIdentity, seal(kIdentityHeading, sha256(secret))}})) {
      while_doing("remove", founded.folder, [&] {
        storage.remove(founded.secret_path());
        storage.remove(founded.folder);
      });
    }
    entries = directory.read();
  }
  ClusterStore store = named_by(unseal(kIdentityHeading, entries.at(kIdentity)->value, kIdentity));
  const std::string secret_path = store.secret_path();
  if (!while_doing("read", secret_path, [&] { return storage.stat(secret_path); })) {
    throw SqlError({},
                   fmt::format("the cluster {} keeps its state elsewhere than in {}", quote(name),
                               quote(path)),
                   "give every node the same shared folder or bucket; or to start with nothing, "
                   "choose another --cluster name");
  }
  store.secret = unseal(kSecretHeading, read_whole_file(storage, secret_path), secret_path);
  return store;
}

QueryStore::QueryStore(const ClusterStore& cluster, int64_t serial)
    : folder_(StateFolder::shared(
          cluster.storage, fmt::format("{}/query-{:016x}", cluster.folder, serial), cluster.id)) {}

std::string QueryStore::layer_owner(int64_t generation, std::string_view writer) {
  return fmt::format("{}-{}", generation, writer);
}

std::string QueryStore::file_of(const CheckpointRef& checkpoint) {
  return layer_file_name(layer_owner(checkpoint.generation, "manifest"), checkpoint.number, 0);
}

void QueryStore::prepare() const {
  while_doing("make", layers(), [&] { folder_.storage().prepare_folder(layers()); });
}

void QueryStore::write(const CheckpointRef& place, const StoredCheckpoint& checkpoint) const {
  write_new_file(folder_.storage(), folder_.layer_path(file_of(place)), encode_record(checkpoint));
}

StoredCheckpoint QueryStore::read(const CheckpointRef& place) const {
  const std::string path = folder_.layer_path(file_of(place));
  return decode_record<StoredCheckpoint>(read_whole_file(folder_.storage(), path), path);
}

StateImage QueryStore::load(const Manifest::State& state) const {
  return folder_.load("manifest", 0, state);
}

Snapshot QueryStore::load(const std::vector<Manifest::State>& states) const {
  return folder_.load("manifest", Manifest{.states = states});
}

void QueryStore::copy_layer(const QueryStore& from, const std::string& name,
                            const std::string& copy) const {
  const std::unique_ptr<ReadableFile> original = from.folder_.open_layer_file(name);
  while_doing("copy", from.folder_.layer_path(name), [&] {
    const std::unique_ptr<WritableFile> file = folder_.storage().create(folder_.layer_path(copy));
    std::string block(1 << 20, '\0');
    for (uint64_t offset = 0, size = 1; size > 0; offset += size) {
      size = original->read_at(offset, block);
      file->append(std::string_view(block).substr(0, size));
    }
    file->sync();
  });
}

void QueryStore::prune(int64_t generation, const std::set<std::string>& kept) const {
  for (const std::string& name : folder_.layer_files()) {
    int64_t writer = 0;
    std::from_chars(name.data(), name.data() + name.size(), writer);
    if (writer > generation || kept.contains(name)) continue;
    const std::string path = folder_.layer_path(name);
    while_doing("remove", path, [&] { folder_.storage().remove(path); });
  }
}

void QueryStore::remove_all() const {
  prune(INT64_MAX, {});
  while_doing("remove", folder_.path(), [&] {
    folder_.storage().remove(layers());
    folder_.storage().remove(folder_.path());
  });
}

}  // namespace weir
