#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plan/plan.h"
#include "plan/signatures.h"

// What lets steps that differ only in their columns run as one.
namespace weir {

// The same for tables that give the same rows.
std::string identity_of(const Table& table);

// A scan, a Calc or a window aggregate, as the rows that it gives and the items that it computes.
//
// Two with the same `rows` can be united. That also names whatever could fail or drop a row, so
// that neither is harmed by the other's items.
struct Itemized {
  std::string rows;
  std::vector<std::string> items;
};

// Requires: a scan reads all the columns of its table, as over_all_columns() leaves it.
Itemized itemize(const PlanNode& node, Signatures& signatures);

// Appends the items of `from` that `node` lacks, and returns the number of each among all.
// Requires: both have the same rows, and number their input's columns alike.
std::vector<size_t> add_items(PlanNode& node, const PlanNode& from, Signatures& signatures);

// A step with one input, whose columns have moved.
PlanNode with_input_columns(PlanNode node, const std::function<size_t(size_t)>& number);

// The scan with its outputs over all the stored columns, and with the watermark that it was written
// with if that is for free.
PlanNode over_all_columns(const PlanNode& scan, const Plan& as_written);
// Reverts that, as far as it can: it reads only what it needs.
PlanNode over_needed_columns(const PlanNode& scan);

}  // namespace weir
