#include "engine/node/node_record.h"

#include "data/bytes.h"
#include "state/stored_file.h"

namespace weir {
namespace {

constexpr FileHeading kHeading{"WEIRNODE", 1};

// Both directions go by this one list of fields.
template <typename Codec, typename T>
void visit_fields(Codec& codec, T& item) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::same_as<Plain, NodeRecord>) {
    codec(item.next_id, item.epoch, item.catalog.statements, item.stream_ends, item.queries);
  } else if constexpr (std::same_as<Plain, QueryRecord>) {
    codec(item.spec, item.serial, item.state, item.error, item.checkpoint);
  } else if constexpr (std::same_as<Plain, QuerySpec>) {
    codec(item.name, item.script.name, item.script.text, item.preamble, item.latency_ms,
          item.dropped);
  } else if constexpr (std::same_as<Plain, QueryCheckpoint>) {
    codec(item.manifest, item.parts, item.joining.highest_time, item.joining.splits, item.position,
          item.streams, item.published);
  } else {
    static_assert(std::same_as<Plain, Joining::Split>);
    auto& progress = item.progress;
    codec(item.table, item.key, progress.position.offset, progress.rows_past_position,
          progress.watermark, progress.highest_time);
  }
}

struct Writer {
  void operator()(const auto&... items) { (put(items), ...); }

  template <typename T>
  void put(const T& item) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      put_number(out, static_cast<int64_t>(item));
    } else if constexpr (std::same_as<T, std::string>) {
      put_text(out, item);
    } else if constexpr (std::same_as<T, Manifest>) {
      put_text(out, encode_manifest(item));
    } else if constexpr (requires { item.has_value(); }) {
      put(item.has_value());
      if (item) put(*item);
    } else if constexpr (requires { item.second; }) {
      (*this)(item.first, item.second);
    } else if constexpr (requires { item.size(); }) {
      put(item.size());
      for (const auto& element : item) put(element);
    } else {
      visit_fields(*this, item);
    }
  }

  std::string out;
};

struct Reader {
  void operator()(auto&... items) { (take(items), ...); }

  template <typename T>
  void take(T& item) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      item = static_cast<T>(in.number());
    } else if constexpr (std::same_as<T, std::string>) {
      item = in.text();
    } else if constexpr (std::same_as<T, Manifest>) {
      item = decode_manifest(in.text(), path);
    } else if constexpr (requires { item.has_value(); }) {
      if (in.number() != 0) take(item.emplace());
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (int64_t left = in.number(); left > 0; --left) take(item[std::string(in.text())]);
    } else if constexpr (requires { item.size(); }) {
      for (int64_t left = in.number(); left > 0; --left) take(item.emplace_back());
    } else {
      visit_fields(*this, item);
    }
  }

  ByteReader in;
  const std::string& path;
};

}  // namespace

std::string_view name_of(QueryState state) {
  constexpr std::string_view kNames[] = {"running", "recovering", "stopped", "finished", "failed"};
  return kNames[static_cast<size_t>(state)];
}

std::string encode_node(const NodeRecord& node) {
  Writer writer;
  writer(node);
  return seal(kHeading, writer.out);
}

NodeRecord decode_node(std::string_view bytes, const std::string& path) {
  NodeRecord node;
  Reader{ByteReader(unseal(kHeading, bytes, path)), path}(node);
  for (const QueryRecord& query : node.queries) {
    if (query.state > QueryState::Failed) ByteReader::damaged();
  }
  return node;
}

}  // namespace weir
