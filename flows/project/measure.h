// Building and measuring the checkout, and running a plan for any side.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "flows/project/build.h"
#include "flows/project/checkout_state.h"
#include "flows/project/project.h"
#include "runner/measure/run_plan.h"

namespace pawl::flows {

struct MeasureOptions {
  runner::CaseQuery request;
  runner::AccuracyOptions accuracy;
  bool build = true;
  std::optional<std::string> hardware;     // Replaces the measured name.
  std::optional<fs::path> profile_folder;  // Counted cases' profiles are kept in its head/ and base/.
  std::string machine;                     // As Run::machine.
  std::optional<std::uint64_t> seed;       // It fixes the order of the sides in paired rounds.
};

// The request, with what pawl.yml expects of its cases.
[[nodiscard]] runner::CaseQuery request_of(const Config& config, const MeasureOptions& options);

// The commit that a run of the checkout is stored under; empty outside git.
[[nodiscard]] std::string commit_to_measure(const Project& project);

// Runs pawl.yml's `build` in the checkout. Throws EnvironmentError.
void build_checkout(const Project& project);

// Builds only if a worker is missing.
[[nodiscard]] runner::Plan plan_for_listing(const Project& project, const MeasureOptions& options);

// Whether to log the files that the benchmarks use, by which a comparison tells that its sides are apart.
enum class FileLog { off, on };

// One run of a plan.
struct Measurement {
  fs::path root;  // The project's folder in the checkout or the worktree.
  BuildSpan span;
  runner::Plan plan;
  runner::PlanResult execution;
  std::map<std::string, runner::UsedFiles> files;  // By the name of the entry, if they were logged.

  std::set<fs::path> written;  // The benchmarks replaced these files.
  // These are only for the checkout, and only in git.
  std::shared_ptr<CheckoutWatch> watch;
  bool has_changed = false;  // Its tracked files changed while it was built or measured.
};

// Runs `measurement.plan`. `side` is "head" or "base", and names the folder of its profiles.
void measure_plan(const Project& project, const MeasureOptions& options, const char* side, FileLog log,
                  Measurement& measurement);

// Builds, runs, and names the run after the checkout. The run is dirty unless it is known to be of its
// commit's build from its start to its end.
[[nodiscard]] Measurement measure_checkout(const Project& project, const MeasureOptions& options,
                                           FileLog log);

}  // namespace pawl::flows
