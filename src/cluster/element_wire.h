#pragma once

#include <string>

#include "data/bytes.h"
#include "runtime/element.h"

// Elements as they cross between nodes. Readers throw RunError.
namespace weir {

void put_type(std::string& out, const Type& type);
Type read_type(ByteReader& in);

// Clocks differ, so what is sent is its age at `now_ns`.
void put_element(std::string& out, const Element& element, int64_t now_ns);
Element read_element(ByteReader& in, int64_t now_ns);

}  // namespace weir
