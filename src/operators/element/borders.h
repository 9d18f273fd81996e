#pragma once

#include <memory>

#include "plan/plan.h"
#include "runtime/operator.h"

// Where rows by column become events, and back.
namespace weir {

// Makes parcels of events with no key and label 0. Requires: the node is a query's ElementNode.
std::unique_ptr<Operator> make_event_packer(const PlanNode& node, const OperatorContext& context);
// Takes parcels. Requires: the node is an OutletNode.
std::unique_ptr<Operator> make_event_unpacker(const PlanNode& node, const OperatorContext& context);

}  // namespace weir
