#include "cluster/messages.h"

#include "data/struct_codec.h"

namespace weir {

std::string encode_message(const Message& message) {
  StructWriter writer;
  writer.out += static_cast<char>(WireKind::Control);
  writer(message);
  return std::move(writer.out);
}

Message decode_message(std::string_view bytes) {
  return StructReader<>{ByteReader(bytes.substr(1))}.next<Message>();
}

}  // namespace weir
