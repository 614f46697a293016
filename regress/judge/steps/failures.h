// Decides whether a failure is the change's fault, or the case is flaky or was broken already.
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

struct PastStatus {
  std::size_t commit = 0;  // A place in History::commits.
  Status status = Status::ok;
};

struct CaseHistory {
  Status head = Status::failed;
  std::vector<PastStatus> statuses;  // Oldest first.
};

// Makes a failed row `flaky` if its case flips between passing and failing, and has also passed at the head.
// A row that fails at the base too gets a note that says since when.
void explain_failure(Row& row, const CaseHistory& history, const std::vector<std::string>& commits);

}  // namespace pawl::judge
