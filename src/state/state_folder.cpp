#include "state/state_folder.h"

#include <algorithm>
#include <charconv>
#include <set>

#include <fmt/core.h>

#include "base/io_error.h"
#include "base/text.h"
#include "data/bytes.h"
#include "state/layer_file.h"
#include "state/stored_file.h"

namespace weir {
namespace {

constexpr FileHeading kLabelHeading{"WEIRFLDR", 1};
constexpr std::string_view kLabel = "/weir-state";
constexpr std::string_view kManifests = "/checkpoints";
constexpr std::string_view kLayers = "/layers";

// A manifest is QUERY.NUMBER, and other files of that checkpoint have more after it.
struct FileName {
  std::string query;
  int64_t number = 0;
  bool is_manifest = false;
};

std::string stem_of(const std::string& query, int64_t number) {
  return fmt::format("{}.{:010}", query, number);
}

std::optional<FileName> parse_name(const std::string& name) {
  const size_t dot = name.find('.');
  if (dot == std::string::npos) return std::nullopt;
  FileName parsed{name.substr(0, dot)};
  std::from_chars(name.data() + dot + 1, name.data() + name.size(), parsed.number);
  const std::string stem = stem_of(parsed.query, parsed.number);
  parsed.is_manifest = name == stem;
  if (parsed.number <= 0 || (!parsed.is_manifest && !name.starts_with(stem + "."))) {
    return std::nullopt;
  }
  return parsed;
}

}  // namespace

std::string layer_file_name(const std::string& query, int64_t checkpoint, size_t n) {
  return fmt::format("{}.{}", stem_of(query, checkpoint), n);
}

void StateFolder::refuse_if_a_node() const {
  if (!read_node_file()) return;
  throw SqlError({}, fmt::format("{} is the state folder of a node", quote(path_)),
                 "only 'weir serve' opens it; copy it while the node is down to keep it");
}

StateFolder StateFolder::open(Storage& storage, const std::string& path) {
  StateFolder folder(storage, path);
  if (folder.read_label()) return folder;
  throw SqlError({}, fmt::format("{} is neither a state folder nor a savepoint", quote(path)),
                 "name a folder that 'weir run --state' or 'weir state --savepoint' has made");
}

StateFolder StateFolder::claim(Storage& storage, const std::string& path, uint64_t new_id) {
  StateFolder folder(storage, path);
  if (folder.read_label() && folder.is_savepoint_) {
    throw SqlError({}, fmt::format("{} is a savepoint, which no job may change", quote(path)),
                   "give it to --from-savepoint, and a new folder to --state");
  }
  before_start({}, [&] {
    while_doing("keep state in", path, [&] {
      storage.prepare_folder(path);
      folder.lock_ = storage.try_lock(path + "/lock");
    });
  });
  if (!folder.lock_) {
    throw SqlError({}, fmt::format("the state folder {} is in use by another process", quote(path)),
                   "stop that one first, or give this job a folder of its own");
  }
  if (!folder.read_label()) {
    folder.id_ = new_id;
    folder.write_label();
  }
  folder.prepare_folders();
  // The last process may have died between a rename and its sync, and output is about to be
  // committed on the strength of that manifest.
  while_doing("keep state in", path, [&] {
    storage.sync_folder(path);
    storage.sync_folder(path + std::string(kManifests));
  });
  return folder;
}

StateFolder StateFolder::shared(Storage& storage, const std::string& path, uint64_t id) {
  StateFolder folder(storage, path);
  folder.id_ = id;
  return folder;
}

StateFolder StateFolder::begin_savepoint(Storage& storage, const std::string& path) {
  StateFolder folder(storage, path);
  if (!folder.list("").empty()) {
    throw SqlError({}, fmt::format("{} is not empty", quote(path)),
                   "name a new folder for the savepoint");
  }
  folder.is_savepoint_ = true;
  before_start({}, [&] { folder.prepare_folders(); });
  return folder;
}

void StateFolder::seal_savepoint() { write_label(); }

bool StateFolder::read_label() {
  const std::string path = path_ + std::string(kLabel);
  if (!while_doing("read", path, [&] { return storage_->stat(path); })) return false;
  const std::string bytes = read_file(path);
  ByteReader in(unseal(kLabelHeading, bytes, path));
  id_ = in.number();
  is_savepoint_ = in.byte() != 0;
  return true;
}

void StateFolder::write_label() {
  std::string body;
  put_number(body, static_cast<int64_t>(id_));
  body += static_cast<char>(is_savepoint_);
  write_file(path_ + std::string(kLabel), seal(kLabelHeading, body));
}

void StateFolder::prepare_folders() {
  for (const std::string_view subfolder : {kManifests, kLayers}) {
    const std::string path = path_ + std::string(subfolder);
    while_doing("make", path, [&] { storage_->prepare_folder(path); });
  }
}

std::vector<std::string> StateFolder::queries() const {
  std::set<std::string> names;
  for (const std::string& name : list(kManifests)) {
    if (const auto parsed = parse_name(name); parsed && parsed->is_manifest) {
      names.insert(parsed->query);
    }
  }
  return {names.begin(), names.end()};
}

std::vector<int64_t> StateFolder::checkpoints(const std::string& query) const {
  std::vector<int64_t> numbers;
  for (const std::string& name : list(kManifests)) {
    const std::optional<FileName> parsed = parse_name(name);
    if (parsed && parsed->is_manifest && parsed->query == query) numbers.push_back(parsed->number);
  }
  std::ranges::sort(numbers);
  return numbers;
}

Manifest StateFolder::read_manifest(const std::string& query, int64_t number) const {
  const std::string path = manifest_path(query, number);
  Manifest manifest = decode_manifest(read_file(path), path);
  if (manifest.id.number != number) throw damage_error(path, "it holds another checkpoint");
  return manifest;
}

std::optional<Manifest> StateFolder::read_latest(const std::string& query) const {
  const std::vector<int64_t> numbers = checkpoints(query);
  if (numbers.empty()) return std::nullopt;
  return read_manifest(query, numbers.back());
}

std::unique_ptr<ReadableFile> StateFolder::open_layer_file(const std::string& name) const {
  const std::string path = layer_path(name);
  return while_doing("read", path, [&] {
    if (!storage_->stat(path)) throw damage_error(path, "it is missing");
    return storage_->open_file(path);
  });
}

StateImage StateFolder::load(const std::string& query, int64_t number,
                             const Manifest::State& state) const {
  StateImage image;
  for (const std::vector<LayerRef>& instance : state.instances) {
    std::vector<StateLayer> layers;
    layers.reserve(instance.size());
    for (const LayerRef& layer : instance) {
      layers.push_back(layer.file.empty() ? open_layer(layer, nullptr, manifest_path(query, number))
                                          : open_layer(layer, open_layer_file(layer.file),
                                                       layer_path(layer.file)));
    }
    image.add_instance(std::move(layers));
  }
  return image;
}

Snapshot StateFolder::load(const std::string& query, const Manifest& manifest) const {
  Snapshot snapshot;
  for (const Manifest::State& state : manifest.states) {
    snapshot[state.name] = load(query, manifest.id.number, state);
  }
  return snapshot;
}

void StateFolder::write_manifest(const std::string& query, const Manifest& manifest,
                                 bool has_new_files) {
  if (has_new_files) sync_layers();
  write_file(manifest_path(query, manifest.id.number), encode_manifest(manifest));
}

void StateFolder::sync_layers() {
  const std::string layers = path_ + std::string(kLayers);
  while_doing("write to", layers, [&] { storage_->sync_folder(layers); });
}

std::optional<std::string> StateFolder::read_node_file() const {
  const std::string path = node_file_path();
  if (!while_doing("read", path, [&] { return storage_->stat(path); })) return std::nullopt;
  return read_file(path);
}

void StateFolder::write_node_file(std::string_view bytes, bool has_new_files) {
  if (has_new_files) sync_layers();
  write_file(node_file_path(), bytes);
}

std::vector<std::string> StateFolder::layer_files() const { return list(kLayers); }

void StateFolder::remove_all_but(const std::string& query, const std::vector<Manifest>& kept) {
  std::set<std::string> needed;
  for (const Manifest& manifest : kept) {
    needed.insert(stem_of(query, manifest.id.number));
    for (std::string& file : manifest.files()) needed.insert(std::move(file));
  }
  for (const std::string_view subfolder : {kManifests, kLayers}) {
    for (const std::string& name : list(subfolder)) {
      const std::optional<FileName> parsed = parse_name(name);
      if (!parsed || parsed->query != query || needed.contains(name)) continue;
      remove(fmt::format("{}{}/{}", path_, subfolder, name));
    }
  }
}

void StateFolder::remove_unfinished(const std::string& query, int64_t number) {
  for (const std::string_view subfolder : {kManifests, kLayers}) {
    for (const std::string& name : list(subfolder)) {
      const std::optional<FileName> parsed = parse_name(name);
      if (!parsed || parsed->query != query || parsed->is_manifest) continue;
      if (parsed->number > number) remove(fmt::format("{}{}/{}", path_, subfolder, name));
    }
  }
}

std::string StateFolder::layer_path(const std::string& name) const {
  return fmt::format("{}{}/{}", path_, kLayers, name);
}

std::string StateFolder::manifest_path(const std::string& query, int64_t number) const {
  return fmt::format("{}{}/{}", path_, kManifests, stem_of(query, number));
}

std::vector<std::string> StateFolder::list(std::string_view subfolder) const {
  const std::string path = path_ + std::string(subfolder);
  return while_doing("read", path, [&] {
    return storage_->stat(path) ? storage_->list(path) : std::vector<std::string>();
  });
}

std::string StateFolder::read_file(const std::string& path) const {
  return read_whole_file(*storage_, path);
}

void StateFolder::write_file(const std::string& path, std::string_view bytes) {
  replace_file(*storage_, path, bytes);
}

void StateFolder::remove(const std::string& path) {
  while_doing("remove", path, [&] { storage_->remove(path); });
}

}  // namespace weir
