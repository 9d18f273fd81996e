#include "operators/element/user_failure.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "weir/detail/keys.h"

namespace weir {
namespace {

std::string type_of_exception() {
  const std::type_info* type = abi::__cxa_current_exception_type();
  if (!type) return "an exception";
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr), std::free);
  return fmt::format("an exception of type {}", name ? name.get() : type->name());
}

bool skip(std::string_view& text, std::string_view word) {
  const bool is_there = text.starts_with(word);
  if (is_there) text.remove_prefix(word.size());
  return is_there;
}

template <typename Part>
Part take(const char*& key) {
  Part part{};
  if (key) key = detail::unpack_key_part(key, part);
  return part;
}

// Moves past one part in both. With a null `key` it only moves past the signature.
std::string show_part(std::string_view& signature, const char*& key) {
  if (skip(signature, "text")) return quote(take<std::string_view>(key));
  if (skip(signature, "integer")) return std::to_string(take<int64_t>(key));
  if (skip(signature, "double")) return fmt::format("{}", take<double>(key));
  if (skip(signature, "time")) return format_time(take<int64_t>(key));
  if (skip(signature, "optional ")) {
    if (key && *key++ != 0) return show_part(signature, key);
    const char* none = nullptr;
    show_part(signature, none);
    return "nullopt";
  }
  std::string shown = "(";
  for (skip(signature, "("); !skip(signature, ")");) {
    if (skip(signature, ", ")) shown += ", ";
    shown += show_part(signature, key);
  }
  return shown + ")";
}

}  // namespace

void rethrow_for_user(const std::string& what_failed, const std::string& place) {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const Error& error) {
    throw RunError(fmt::format("{}: {}", what_failed, error.message), error.hint, place);
  } catch (const std::exception& error) {
    throw RunError(fmt::format("{}: {}", what_failed, printable(error.what())), {}, place);
  } catch (...) {
    throw RunError(fmt::format("{}: it threw {}", what_failed, type_of_exception()), {}, place);
  }
}

std::string show_key(std::string_view signature, std::string_view key) {
  if (signature == "text") return quote(key);
  const char* next = key.data();
  return show_part(signature, next);
}

}  // namespace weir
