// The parsers of what programs write: Avro, checkpoints, other nodes' frames, and Kafka's answers.
#include <sys/socket.h>

#include "cluster/element_wire.h"
#include "cluster/messages.h"
#include "cluster/tcp_connection.h"
#include "connectors/kafka/batch_reader.h"
#include "connectors/kafka/batch_testing.h"
#include "data/serialized_batch.h"
#include "engine/node/node_record.h"
#include "engine/state_name.h"
#include "formats/avro/avro_binary.h"
#include "formats/avro/avro_reader.h"
#include "formats/format_testing.h"
#include "state/layer_file.h"
#include "state/stored_file.h"
#include "tests/fuzz/sample_rows.h"
#include "tests/fuzz/targets.h"

namespace weir::fuzz {
namespace {

using namespace std::string_literals;

constexpr std::string_view kAvroSchema = R"({"type":"record","name":"R","fields":[
{"name":"n","type":["null","long"]},{"name":"s","type":"string"},{"name":"d","type":"float"},
{"name":"m","type":{"type":"bytes","logicalType":"decimal","precision":9,"scale":3}},
{"name":"t","type":{"type":"long","logicalType":"timestamp-micros"}},
{"name":"r","type":{"type":"record","name":"I","fields":[{"name":"i","type":"int","default":1}]}},
{"name":"a","type":{"type":"array","items":{"type":"enum","name":"E","symbols":["x"]}}},
{"name":"p","type":{"type":"map","values":"int"}},
{"name":"f","type":{"type":"fixed","name":"F","size":1}},{"name":"next","type":["null","R"]}]})";

// A writer's schema, a zero, and a datum. An empty schema stands for the usual one.
void run_avro(std::string_view input) {
  static const AvroSchema usual(kAvroSchema, AvroSchema::Defaults::Keep);
  const std::string_view json = input.substr(0, input.find('\0'));
  std::optional<AvroSchema> own;
  if (!json.empty() && !unless_refused([&] { own.emplace(json, AvroSchema::Defaults::Keep); }))
    return;
  const Chunk datum =
      make_test_chunk(input.substr(std::min(json.size() + 1, input.size())), 0, true);
  const AvroType* given = own ? &own->root() : &usual.root();
  for (const auto& [writer, reader] :
       {std::pair<const AvroType*, const AvroType*>{given, nullptr}, {&usual.root(), given}}) {
    ColumnBuilder row(Type::row(sample_schema()), 1);
    std::optional<AvroProgram> program;
    if (!unless_refused([&, writer = writer, reader = reader] {
          program = compile_avro(*writer, {row, reader});
        }))
      continue;
    if (AvroReader().read(*program, datum.text)) touch({1, row.finish()->children()});
  }
}

std::vector<std::string> avro_seeds() {
  const std::string datum = "\x02\x54\x02z\0\0\x80?\x02\x07\x10\x06\x02\0\0\x02\x02k\x02\0f\0"s;
  return {'\0' + datum, std::string(kAvroSchema) + '\0' + datum};
}

// A checksum would keep all but the seeds out, so the inputs are what is behind those.
enum class Stored : uint8_t { Manifest, Node, Layer, Rows, Name, Count };

std::string body_of(const std::string& sealed) {
  return sealed.substr(FileHeading::kBytes, sealed.size() - FileHeading::kBytes - sizeof(uint64_t));
}

std::string sealed_like(const std::string& example, std::string_view body) {
  return seal({std::string_view(example).substr(0, FileHeading::kBytes - 1),
               static_cast<uint8_t>(example[FileHeading::kBytes - 1])},
              body);
}

void read_layer(std::string_view input) {
  const size_t index_bytes = take_choice(input);
  const std::string_view index = input.substr(input.size() - std::min(input.size(), index_bytes));
  const LayerRef layer{"", std::string(input), input.size(), index_bytes, stable_hash(index)};
  for (const StoredBlock& block : open_layer(layer, nullptr, "fuzz")) block.read();
}

void run_checkpoint(std::string_view input) {
  const auto kind = static_cast<Stored>(take_choice(input) % static_cast<int>(Stored::Count));
  unless_refused<RunError>([&] {
    ByteReader in(input);
    switch (kind) {
      case Stored::Manifest:
        encode_manifest(decode_manifest(sealed_like(encode_manifest({}), input), "fuzz"));
        break;
      case Stored::Node:
        encode_node(decode_node(sealed_like(encode_node({}), input), "fuzz"));
        break;
      case Stored::Layer: read_layer(input); break;
      case Stored::Rows: touch(deserialize_with_changes(in, sample_types())); break;
      default: describe_state(input), state_label(input);
    }
  });
}

std::vector<std::string> checkpoint_seeds() {
  LayerWriter writer(SIZE_MAX, nullptr);
  writer.put({}, "common");
  writer.put({BlockLabel::Kind::Rows, 3, 9}, "rows");
  const LayerRef layer = writer.finish(SIZE_MAX);
  const StateIdentity name{
      .kind = "aggregate", .traits = {{"keys", {"a", "b"}}}, .sinks = {{"out", 1}}};
  NodeRecord node{.stream_ends = {{"s", 5}}};
  node.queries.emplace_back();
  std::string rows;
  serialize_with_changes(sample_batch(), rows);
  const auto seed = [](Stored kind, const std::string& bytes) {
    return static_cast<char>(kind) + bytes;
  };
  return {seed(Stored::Manifest,
               body_of(encode_manifest({.id = {1, 2}, .states = {{name.spell(), {{layer}}}}}))),
          seed(Stored::Node, body_of(encode_node(node))),
          seed(Stored::Layer, static_cast<char>(layer.index_bytes) + layer.content),
          seed(Stored::Rows, rows), seed(Stored::Name, name.spell())};
}

enum class Sent : uint8_t { Control, Element, StrangersFrames, MembersFrames, Count };

void read_frames(std::string_view bytes, bool is_trusted) {
  struct QuietOwner : TcpConnection::Owner {
    void note_output(std::shared_ptr<TcpConnection>) override {}
    void interrupt() override {}
    virtual ~QuietOwner() = default;
  } owner;
  static const TcpTrust trust("secret", false);
  int sockets[2];
  const int status = socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, sockets);
  WEIR_ASSERT(status == 0);
  const auto dialer = std::make_shared<TcpConnection>(sockets[0], true, "a", owner, trust, 0);
  const auto listener = std::make_shared<TcpConnection>(sockets[1], false, "b", owner, trust, 0);
  const auto take = [&](std::string_view message) {
    WEIR_ASSERT(is_trusted && !message.empty());
    unless_refused<RunError>([&] { decode_message(message); });
  };
  for (int turn = 0; is_trusted && turn < 3; ++turn) {
    for (const auto& end : {dialer, listener}) end->flush(), end->receive(0, take);
  }
  for (const std::string_view half :
       {bytes.substr(0, bytes.size() / 2), bytes.substr(bytes.size() / 2)}) {
    send(sockets[0], half.data(), half.size(), MSG_NOSIGNAL);
    listener->receive(0, take);
  }
}

void run_network(std::string_view input) {
  const auto kind = static_cast<Sent>(take_choice(input) % static_cast<int>(Sent::Count));
  if (kind >= Sent::StrangersFrames) return read_frames(input, kind == Sent::MembersFrames);
  unless_refused<RunError>([&] {
    if (kind == Sent::Control)
      return void(encode_message(decode_message("c" + std::string(input))));
    ByteReader in(input);
    const Element element = read_element(in, 0);
    touch(element.batch);
    std::string again;
    put_element(again, element, 0);
  });
}

std::vector<std::string> network_seeds() {
  std::vector<std::string> seeds;
  const auto add = [&](Sent kind, const std::string& bytes) {
    seeds.push_back(static_cast<char>(kind) + bytes);
  };
  const Message messages[] = {Orders{.hosts = {1}, .gates = {{1, {}}}},
                              Pulse{.cues = {{}}},
                              Progress{.trouble = Trouble{}},
                              SlotStored{.states = {{"s", {{{}}}}}},
                              NodeReport{.runs = {{.steps = {{}}}}},
                              ResultsReply{.batches = {"b"}},
                              Referral{},
                              ReferralReply{.steps = {{}}},
                              ProbeMessage{}};
  for (const Message& message : messages) {
    const std::string bytes = encode_message(message);
    const auto size = static_cast<uint32_t>(bytes.size());
    add(Sent::Control, bytes.substr(1));
    add(Sent::MembersFrames,
        std::string(reinterpret_cast<const char*>(&size), sizeof size) + bytes);
  }
  add(Sent::StrangersFrames, "\x0A\0\0\0WEIRWIRE\x01x\x01\0\0\0p"s);
  Element element;
  element.batch = sample_batch();
  std::string bytes;
  put_element(bytes, element, 0);
  add(Sent::Element, bytes);
  return seeds;
}

void read_batches(const FetchedPartition& fetched) {
  BatchReader reader(true);
  reader.open(fetched, 1);
  for (auto records = reader.next(); !records.empty(); records = reader.next()) {
    for (const RecordView& record : records) Fingerprint::of(record);
  }
}

// A whole answer, or the batches of one partition.
void run_kafka(std::string_view input) {
  const bool is_answer = take_choice(input) & 1;
  const Chunk padded = make_test_chunk(input, 0, true);
  unless_refused<FetchTrouble>([&] {
    if (!is_answer)
      return read_batches({.end = 1'000, .aborted = {{7, 0}}, .batches = padded.text});
    for (const FetchedPartition& fetched : read_fetch_response({}, 0, padded.text).partitions)
      read_batches(fetched);
  });
}

std::vector<std::string> kafka_seeds() {
  TestBatch batch{.records = {{"value", "key", {{"h", "v"}}}, {std::nullopt}, {"v", {}, {}, 3}}};
  std::vector<std::string> seeds = {'\1' + std::string(13, '\0') + "\0\0\0\0\1\0\1t\0\0\0\1"s +
                                    std::string(64, '\0')};
  // Plain, each kind of compression, in a transaction, and its marker.
  for (const int16_t attributes : {0, 1, 2, 3, 4, 0x10, 0x30}) {
    batch.attributes = attributes;
    batch.producer = attributes & 0x10 ? 7 : -1;
    seeds.push_back('\0' + batch.bytes() + batch.bytes());
  }
  return seeds;
}

}  // namespace

const Target kAvro{"avro", run_avro, avro_seeds};
const Target kCheckpoint{"checkpoint", run_checkpoint, checkpoint_seeds};
const Target kNetwork{"network", run_network, network_seeds};
const Target kKafka{"kafka", run_kafka, kafka_seeds};

}  // namespace weir::fuzz
