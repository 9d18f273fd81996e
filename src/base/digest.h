#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir {

// Each gives 32 bytes.
std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);

// From the system's secure source.
std::string random_bytes(size_t count);
// For ids. It does not wait for OpenSSL to start.
uint64_t random_number();
// In a time that says nothing of where they differ.
bool is_same_secret(std::string_view a, std::string_view b);

// In lower case.
std::string to_hex(std::string_view bytes);

}  // namespace weir
