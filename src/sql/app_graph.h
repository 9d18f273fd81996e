#pragma once

#include <memory>
#include <vector>

#include "expr/user/user_function.h"
#include "plan/plan.h"

namespace weir {

// An App's graph, checked, and cut into the parts that each make one ElementNode. Immutable.
class AppGraph {
 public:
  // Throws SqlError at the first mistake, with its line of C++.
  explicit AppGraph(std::shared_ptr<const detail::Graph> graph);

  const detail::Graph& graph() const { return *graph_; }
  const UserFunctions& functions() const { return functions_; }

  size_t part_of(size_t node) const { return part_of_[node]; }
  const ElementNode& part(size_t index) const { return parts_[index]; }
  // The parts that nothing reads: neither an element, nor a sink, nor a table.
  std::vector<size_t> ends() const;

 private:
  void check_names() const;
  void check_element(size_t node) const;
  void check_tables() const;
  void find_parts();
  std::vector<size_t> in_order(std::vector<size_t> members) const;
  void check_edges() const;
  void add_functions();

  std::shared_ptr<const detail::Graph> graph_;
  std::vector<ElementNode> parts_;
  std::vector<size_t> part_of_;
  UserFunctions functions_;
};

}  // namespace weir
