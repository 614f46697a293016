// From two sides' runs to a verdict. Pure: no files, no database, no clock.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/acceptances.h"
#include "core/config/expectations.h"
#include "core/config/tolerances.h"
#include "regress/judge/doubts.h"
#include "regress/judge/steps/failures.h"
#include "regress/judge/steps/history.h"
#include "regress/judge/steps/paired.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// What the command that judges can do about noise.
enum class Stance {
  final_readings,  // `compare` and `check` cannot measure more, so a noisy value blocks on what there is.
  measuring,       // `ci` and `ab` measure again, so a noisy value blocks only once it is paired.
  watching,        // A scheduled run leaves regressions to the alerts, which confirm them first.
};

struct JudgeOptions {
  std::vector<Rule> rules;
  std::optional<Better> better;  // For metrics whose direction nothing else gives.
  Stance stance = Stance::final_readings;
  double proof_margin = kDefaultProofMargin;
  // Judge values from different hardware or toolchains as if they were alike.
  bool ignore_environment = false;
  // Where each side has one hardware, put the two side by side even if they differ.
  bool compare_across_hardware = false;
  bool require_baseline = false;
  std::vector<Expectation> expectations;
  std::vector<Acceptance> acceptances;
  bool offer_accept_lines = false;
  // What is known about the noise. Pairs outrank history, and history the tolerance alone.
  History history;
  Pairs pairs;
  Likenesses likenesses;
  std::vector<IntermittentFailure> intermittent;
  std::vector<Row> proved;    // The rows of `ci` for the same head, which outrank what the runs say.
  std::vector<Doubt> doubts;  // The command found these while it built and measured.
  BudgetNeeded budget;
};

// On each side an earlier run wins: the nearest commit comes first, and then the newest run. A
// case is missing only if the base's first commit has it. The caller names the sides.
[[nodiscard]] Verdict judge_runs(const std::vector<Run>& base, const std::vector<Run>& head,
                                 const JudgeOptions& options);

}  // namespace pawl::judge
