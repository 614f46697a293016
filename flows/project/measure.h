// Builds and measures the checkout, and runs the plan of any side.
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
  std::optional<std::string> hardware;  // This name replaces the hardware's measured name.
  // The profiles of counted cases go to head/ and base/ in this folder.
  std::optional<fs::path> profile_folder;
  std::string machine;                // This name becomes Run::machine.
  std::optional<std::uint64_t> seed;  // The seed fixes the order of the sides in paired rounds.
};

// Returns the options' query, with the expectations and hardware aliases of pawl.yml added.
[[nodiscard]] runner::CaseQuery query_of(const Config& config, const MeasureOptions& options);

// Returns the commit that a run of the checkout is stored under, or empty text outside git.
[[nodiscard]] std::string commit_to_measure(const Project& project);

// Runs pawl.yml's `build` in the checkout. Throws EnvironmentError.
void build_checkout(const Project& project);

// Plans the cases without running them. The project is built only if a worker is missing.
[[nodiscard]] runner::Plan plan_for_listing(const Project& project, const MeasureOptions& options);

// Whether to log the files that the benchmarks use. A comparison needs the log to check that its sides share
// no code.
enum class FileLog { off, on };

// One run of a plan.
struct Measurement {
  fs::path root;  // The project's folder in the checkout or the worktree.
  BuildSpan span;
  runner::Plan plan;
  runner::PlanResult execution;
  std::map<std::string, runner::UsedFiles> files;  // The logged files, by the name of the entry.

  std::set<fs::path> written;  // The files that the benchmarks wrote from their start.
  // The next two are set only for the user's checkout, and only in git.
  std::shared_ptr<CheckoutWatch> watch;
  bool has_changed = false;  // Tracked files changed while the checkout was built or measured.
};

// Runs `measurement.plan`. `side` is "head" or "base", and names the folder of its profiles.
void measure_plan(const Project& project, const MeasureOptions& options, const char* side, FileLog log,
                  Measurement& measurement);

// Builds and measures the checkout, and names the run after its commit. The run is marked dirty unless it is
// known to have measured that commit's build from start to end.
[[nodiscard]] Measurement measure_checkout(const Project& project, const MeasureOptions& options,
                                           FileLog log);

}  // namespace pawl::flows
