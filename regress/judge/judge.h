// Makes a verdict from the runs of two sides. The judge is pure: it uses no file, database or clock.
#pragma once

#include <optional>
#include <vector>

#include "core/config/acceptances.h"
#include "core/config/expectations.h"
#include "core/config/tolerances.h"
#include "regress/judge/causes/cause.h"
#include "regress/judge/doubts.h"
#include "regress/judge/steps/failures.h"
#include "regress/judge/steps/history.h"
#include "regress/judge/steps/outputs.h"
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
  std::optional<Better> better;  // The direction of the metrics for which nothing else gives one.
  Stance stance = Stance::final_readings;
  double proof_margin = kDefaultProofMargin;
  // Whether to judge values from different hardware or toolchains as if they were alike.
  bool ignore_environment = false;
  // If each side has one hardware, whether to show the two side by side even though they differ.
  bool compare_across_hardware = false;
  bool require_baseline = false;
  std::vector<Expectation> expectations;
  std::vector<Acceptance> acceptances;
  bool offer_accept_lines = false;
  // The next three tell the judge about noise. Pairs outrank history, and history outranks the bare
  // tolerance.
  History history;
  Pairs pairs;
  Likenesses likenesses;
  std::vector<IntermittentFailure> intermittent;
  std::vector<Row> proved;    // The rows that `ci` proved for the same head, which outrank the runs.
  std::vector<Doubt> doubts;  // The doubts that the command found while it built and measured.
  BudgetNeeded budget;
  OutputDifferences outputs;
  Causes causes;
};

// Where several runs of a side have a case, the first counts, so pass the nearest commit first and then the
// newest run. A case is missing only if the base's first commit has it. The caller names the sides.
[[nodiscard]] Verdict judge_runs(const std::vector<Run>& base, const std::vector<Run>& head,
                                 const JudgeOptions& options);

}  // namespace pawl::judge
