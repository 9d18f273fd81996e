#pragma once

#include "data/batch.h"

namespace weir::fuzz {

// A column of each layout, nested ones too.
const Schema& sample_schema();
std::vector<Type> sample_types();
extern const std::string_view kSampleJson;
Batch sample_batch();

// Reads every value, as a sink would.
void touch(const Batch& batch);

}  // namespace weir::fuzz
