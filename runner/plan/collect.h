// Collects the cases that entries have, before any selection narrows them.
#pragma once

#include <string>
#include <vector>

#include "runner/plan/plan.h"

namespace pawl::runner {

enum class Scope {
  suites,   // An entry with a suite gives only that suite's cases.
  workers,  // An entry also gives every other case that its worker has.
};

// Asks the entries' workers for their cases. Throws InputError or EnvironmentError.
[[nodiscard]] Plan collect_cases(const std::vector<BenchmarkEntry>& entries, Scope scope,
                                 const CaseQuery& query, const Checkout& checkout);

// Collects every built-in PyTorch case under the name `suite`. Throws EnvironmentError if there is no Python.
[[nodiscard]] Plan collect_torch_cases(const std::string& suite, const CaseQuery& query,
                                       const Checkout& checkout);

}  // namespace pawl::runner
