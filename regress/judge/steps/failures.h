// Decides whether a failure is the change's fault.
#pragma once

#include <string>
#include <vector>

#include "core/config/tolerances.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// Gives "timeout: no result within 5 min", or the status alone.
[[nodiscard]] std::string status_text(const CaseResult& result);

// Whether two results fail in the same way. Paths and numbers in their reasons may differ, as the sides'
// folders do.
[[nodiscard]] bool is_same_failure(const CaseResult& base, const CaseResult& head);

// A case or a command that failed in one run of the head, and passed in another.
struct IntermittentFailure {
  CaseResult result;
  bool is_at_base_too = false;
};

// Gives each intermittent failure a row, and blames a command that fails sooner than at the base.
void apply_failures(Verdict& verdict, const std::vector<Run>& head,
                    const std::vector<IntermittentFailure>& intermittent, const std::vector<Rule>& rules);

}  // namespace pawl::judge
