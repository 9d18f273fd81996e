#include "expr/user/packed_arguments.h"

#include <algorithm>

namespace weir {
namespace {

std::vector<std::string> labels_of(const detail::Shape& arguments) {
  std::vector<std::string> labels;
  while (labels.size() < arguments.parts.size()) {
    labels.push_back("argument " + std::to_string(labels.size() + 1));
  }
  return labels;
}

}  // namespace

PackedArguments::PackedArguments(const detail::FunctionType& type)
    : packer_(type.arguments, labels_of(type.arguments)),
      unpacker_(type.result, std::vector<std::string>{"its result"}) {
  for (size_t i = 0; i < type.arguments.parts.size(); ++i) {
    if (type.arguments.parts[i].kind != detail::Shape::Kind::Optional) required_.push_back(i);
  }
}

ColumnPtr PackedArguments::column_of(const Results& results) const {
  const Buffer bytes(results.bytes_.size());
  std::ranges::copy(results.bytes_, bytes.data());
  std::vector<const char*> starts;
  starts.reserve(results.size());
  for (const size_t offset : results.offsets_) starts.push_back(bytes.data() + offset);
  return unpacker_.unpack(bytes, starts)[0];
}

}  // namespace weir
