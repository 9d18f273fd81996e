#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "expr/expr.h"
#include "expr/user/user_function.h"
#include "sql/settings.h"

namespace weir {

class Scope;

// What all the binders of one statement share.
class Environment {
 public:
  // The functions outlive it.
  explicit Environment(Settings settings, const UserFunctions* functions = nullptr)
      : settings_(std::move(settings)), context_{settings_.zone()}, functions_(functions) {}

  const Settings& settings() const { return settings_; }
  const BindContext& context() const { return context_; }

  const UserFunctions& user_functions() const {
    static const UserFunctions kNone;
    return functions_ ? *functions_ : kNone;
  }
  // Null if there is none.
  const UserFunction* user_function(std::string_view name) const {
    const auto found = user_functions().find(name);
    return found == user_functions().end() ? nullptr : &found->second;
  }
  bool is_aggregate(std::string_view name) const {
    const UserFunction* own = user_function(name);
    return own ? own->is_aggregate() : is_aggregate_function(name);
  }

  // How long the state for the table of this name lasts, by the clock. 0 for ever.
  int64_t ttl_ms(const std::string& table = {}) const {
    const auto hinted = hinted_ttls_ms.find(table);
    return hinted == hinted_ttls_ms.end() ? settings_.state_ttl_ms() : hinted->second;
  }

  // From the STATE_TTL of the SELECT that is being bound.
  std::map<std::string, int64_t> hinted_ttls_ms;
  // Those of the queries around the subquery that is being bound, the innermost last.
  std::vector<const Scope*> enclosing_scopes;
  std::set<std::string> ignored_hints;

 private:
  Settings settings_;
  BindContext context_;
  const UserFunctions* functions_;
};

}  // namespace weir
