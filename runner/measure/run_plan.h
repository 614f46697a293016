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
  std::map<CaseId, std::vector<std::string>> metrics;  // For each case that it printed.
  Seconds duration{};
  Seconds processor_time{};
  std::size_t failed_programs = 0;  // As InnerExits::failures.
};

struct PlanResult {
  Run run;  // With its hardware, toolchain, selection and results, but nothing from git.
  bool stopped_by_signal = false;
  std::vector<CaseResult> unselected;   // What commands printed besides.
  std::vector<CommandReport> commands;  // In the order of the plan's.
};

// Runs the plan, showing progress. After Ctrl-C the run holds what was measured until then. Throws
// EnvironmentError if the GPU that it must have is not there, and InputError if two entries report the same
// metric of one case.
[[nodiscard]] PlanResult run_plan(const Plan& plan, const AccuracyOptions& accuracy,
                                  const std::optional<fs::path>& profile_folder = std::nullopt);

}  // namespace pawl::runner
