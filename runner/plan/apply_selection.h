// Applying a plan's selection to the cases that its entries have.
#pragma once

#include "runner/plan/plan.h"

namespace pawl::runner {

// Throws InputError for a glob, tag, parameter or value that no case has, and EnvironmentError for a
// real device that no worker can use.
void check_selection(const Plan& plan, const std::vector<BenchmarkEntry>& configured);

// Forces the parameters, and keeps each selected case of this shard once. With `spare_long`, cases
// tagged only `long` are left out, unless a glob would then match nothing.
void narrow(Plan& plan, bool spare_long);

}  // namespace pawl::runner
