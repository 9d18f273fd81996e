#include "engine/node/service.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace weir {

void check_query_name(const std::string& name) {
  constexpr size_t kLongest = 100;
  const auto is_plain = [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '-' || c == '.';
  };
  if (!name.empty() && name.size() <= kLongest && name[0] != '.' &&
      std::ranges::all_of(name, is_plain))
    return;
  throw SqlError(
      {}, name.empty() ? "the query has no name" : quote(name) + " cannot be the name of a query",
      "give --name up to 100 letters, digits, and the signs _ - and .");
}

void check_intent(const std::string& name, Intent intent, QueryState state, bool is_changing,
                  const std::function<void(const std::string&)>& notify) {
  if (intent == Intent::Add)
    throw Conflict(fmt::format("there is a query {} already", quote(name)),
                   "add --replace to take over its state, cancel it, or choose another name");
  if (is_changing)
    throw Conflict(quote(name) + " is starting or stopping", "ask again in a moment");
  if (intent == Intent::Resume && is_active(state))
    throw Conflict(quote(name) + " is running", "there is nothing to resume");
  if (state != QueryState::Finished) return;
  if (intent == Intent::Resume)
    throw Conflict(quote(name) + " has finished", "to run it again, cancel it and submit it");
  notify("it had finished, and goes on from there; to start again, cancel it first");
}

NoSuchQuery no_such_query(const std::string& name, std::span<const std::string> known) {
  const std::string near = did_you_mean(name, known);
  return {"there is no query " + quote(name), near.empty() ? "`weir ls` lists them" : near};
}

}  // namespace weir
