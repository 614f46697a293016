// Measures every case and command of a plan, and gathers their results into a run.
#pragma once

#include <optional>

#include "runner/plan/plan.h"

namespace pawl::runner {

struct AccuracyOptions {
  std::optional<double> bound;  // Replaces every benchmark's own.
  bool stop_at_failure = false;
};

// What one command of a plan gave.
struct CommandReport {
  // The metrics' names, for each case that the command printed.
  std::map<CaseId, std::vector<std::string>> metrics;
  Seconds duration{};
  Seconds processor_time{};
  std::size_t failed_programs = 0;  // How many of the programs that the command started have failed.
};

struct PlanResult {
  Run run;  // The run has its hardware, toolchain, selection and results, but nothing from git.
  bool stopped_by_signal = false;
  std::vector<CaseResult> unselected;   // The cases that commands printed and the selection leaves out.
  std::vector<CommandReport> commands;  // One report for each command, in the plan's order.
};

// Runs the plan, showing progress. After Ctrl-C the run holds what was measured until then. Throws
// EnvironmentError if the GPU that it must have is not there, and InputError if two entries report the same
// metric of one case.
[[nodiscard]] PlanResult run_plan(const Plan& plan, const AccuracyOptions& accuracy,
                                  const std::optional<fs::path>& profile_folder = std::nullopt);

}  // namespace pawl::runner
