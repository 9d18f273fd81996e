#pragma once

#include <memory>
#include <string>
#include <vector>

#include "weir/detail/graph.h"

namespace weir {

// What it takes to run an element, or the relay that keys a query's rows.
struct ElementSpec {
  struct Inlet {
    detail::MakeHandler make_handler;
    detail::Shape event;
  };

  // Requires: the graph has been checked, and the node is no adapter.
  ElementSpec(const detail::Graph& graph, size_t node);

  bool is_singleton() const { return key_signature.empty(); }

  std::string title;  // For messages: "element 'count'".
  std::string place;  // "main.cpp:12".
  std::shared_ptr<const detail::StateType> state;
  detail::Hooks hooks;
  detail::ElementPolicy policy;
  std::vector<Inlet> inlets;  // By an event's label.
  std::string key_signature;
  bool is_saved = true;
  std::string state_label;  // What --drop-state takes, if the job knows it.
};

}  // namespace weir
