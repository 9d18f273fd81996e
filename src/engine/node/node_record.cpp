#include "engine/node/node_record.h"

#include "data/struct_codec.h"
#include "state/stored_file.h"

namespace weir {
namespace {

constexpr FileHeading kHeading{"WEIRNODE", 1};

// Both directions go by this one list of fields.
struct NodeLayout {
  template <typename Codec, typename T>
  static void visit(Codec& codec, T& item) {
    using Plain = std::remove_const_t<T>;
    if constexpr (std::same_as<Plain, NodeRecord>) {
      codec(item.next_id, item.epoch, item.catalog.statements, item.stream_ends, item.queries);
    } else if constexpr (std::same_as<Plain, QueryRecord>) {
      codec(item.spec, item.serial, item.state, item.error, item.checkpoint);
    } else if constexpr (std::same_as<Plain, QuerySpec>) {
      codec(item.name, item.script.name, item.script.text, item.preamble, item.latency_ms,
            item.dropped);
    } else if constexpr (std::same_as<Plain, QueryCheckpoint>) {
      codec(item.manifest, item.parts, item.joining.highest_time, item.joining.splits,
            item.position, item.streams, item.published);
    } else if constexpr (std::same_as<Plain, Joining::Split>) {
      auto& progress = item.progress;
      codec(item.table, item.key, progress.position.offset, progress.rows_past_position,
            progress.watermark, progress.highest_time);
    } else if constexpr (Codec::kWrites) {
      codec(encode_manifest(item));
    } else {
      item = decode_manifest(codec.in.text(), codec.origin);
    }
  }
};

}  // namespace

std::string_view name_of(QueryState state) {
  constexpr std::string_view kNames[] = {"running", "recovering", "stopped", "finished", "failed"};
  return kNames[static_cast<size_t>(state)];
}

std::string encode_node(const NodeRecord& node) {
  StructWriter<NodeLayout> writer;
  writer(node);
  return seal(kHeading, writer.out);
}

NodeRecord decode_node(std::string_view bytes, const std::string& path) {
  NodeRecord node;
  StructReader<NodeLayout>{ByteReader(unseal(kHeading, bytes, path)), path}(node);
  for (const QueryRecord& query : node.queries) {
    if (query.state > QueryState::Failed) ByteReader::damaged();
  }
  return node;
}

}  // namespace weir
