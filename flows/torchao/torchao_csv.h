// The CSV of torchao's microbenchmarks, with pawl's own columns after torchao's.
#pragma once

#include <string>
#include <vector>

#include "runner/plan/plan.h"

namespace pawl::flows {

struct ModelResult {
  const runner::PlannedCase* planned = nullptr;
  const CaseResult* result = nullptr;
  const CaseResult* baseline = nullptr;  // Null if the baseline did not run.
};

// Renders the cases of one model file, of which there is at least one. A row joins inference's two modes, or
// training's three passes.
[[nodiscard]] std::string torchao_csv(const std::vector<ModelResult>& cases);

}  // namespace pawl::flows
