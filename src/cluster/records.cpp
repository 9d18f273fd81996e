#include "cluster/records.h"

#include "data/struct_codec.h"
#include "state/stored_file.h"

namespace weir {
namespace {

constexpr FileHeading heading_of(const MemberRecord*) { return {"WEIRMEMB", 1}; }
constexpr FileHeading heading_of(const RunRecord*) { return {"WEIRQURY", 1}; }
constexpr FileHeading heading_of(const ScriptCatalog*) { return {"WEIRCTLG", 1}; }
constexpr FileHeading heading_of(const StoredCheckpoint*) { return {"WEIRCLCK", 1}; }

}  // namespace

std::set<NodeId> Charter::nodes() const {
  std::set<NodeId> all(reader_nodes.begin(), reader_nodes.end());
  all.insert(shard_nodes.begin(), shard_nodes.end());
  return all;
}

std::set<NodeId> RunLayout::nodes() const {
  std::set<NodeId> all;
  for (const auto& [slot, seat] : seats) all.insert(seat.node);
  return all;
}

template <typename Record>
std::string encode_record(const Record& record) {
  StructWriter writer;
  writer(record);
  return seal(heading_of(&record), writer.out);
}

template <typename Record>
Record decode_record(std::string_view bytes, const std::string& path) {
  Record record;
  StructReader<>{ByteReader(unseal(heading_of(&record), bytes, path))}(record);
  return record;
}

template std::string encode_record(const MemberRecord&);
template MemberRecord decode_record(std::string_view, const std::string&);
template std::string encode_record(const RunRecord&);
template RunRecord decode_record(std::string_view, const std::string&);
template std::string encode_record(const ScriptCatalog&);
template ScriptCatalog decode_record(std::string_view, const std::string&);
template std::string encode_record(const StoredCheckpoint&);
template StoredCheckpoint decode_record(std::string_view, const std::string&);

}  // namespace weir
