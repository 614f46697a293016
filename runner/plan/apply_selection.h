// Applies a plan's selection to the cases that its entries have.
#pragma once

#include "runner/plan/plan.h"

namespace pawl::runner {

// Throws InputError for a glob, tag, parameter or value that no case has, and EnvironmentError for a
// real device that no worker can use.
void check_selection(const Plan& plan, const std::vector<BenchmarkEntry>& configured);

enum class LongCases {
  keep,
  leave_out,  // Cases tagged `long` are left out, unless a glob would then match nothing.
};

// Forces the parameters, and keeps each selected case of this shard once.
void narrow(Plan& plan, LongCases long_cases);

}  // namespace pawl::runner
