#include "base/user_code.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace weir {
namespace {

std::string type_of_exception() {
  const std::type_info* type = abi::__cxa_current_exception_type();
  if (!type) return "an exception";
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr), std::free);
  return fmt::format("an exception of type {}", name ? name.get() : type->name());
}

}  // namespace

std::string cause_of_exception() {
  try {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return printable(error.what());
  } catch (...) {
    return "it threw " + type_of_exception();
  }
}

void rethrow_for_user(const std::string& what_failed, const std::string& place) {
  try {
    throw;
  } catch (const Error& error) {
    throw RunError(fmt::format("{}: {}", what_failed, error.message), error.hint, place);
  } catch (...) {
    throw RunError(fmt::format("{}: {}", what_failed, cause_of_exception()), {}, place);
  }
}

}  // namespace weir
