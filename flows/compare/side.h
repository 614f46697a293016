// One side of a comparison: a revision that has been built, listed and read once.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "flows/project/measure.h"
#include "flows/project/worktrees.h"

namespace pawl::flows {

struct BuiltSide {
  std::string commit;
  Measurement measured;
  std::optional<Worktree> worktree;  // It is absent where the side is the user's checkout.
  // A digest of each file outside the side's own folders that its build wrote and its benchmarks used.
  std::map<fs::path, std::string> outside_products;

  [[nodiscard]] Run& run() { return measured.execution.run; }
  [[nodiscard]] const Run& run() const { return measured.execution.run; }
};

// How long the first reading of each case is.
enum class FirstReading {
  brief,  // It is only for statuses, exact metrics and the order of the rounds.
  full,   // It is fit to be stored.
};

struct SideRequest {
  WorktreeRequest worktree;
  const char* name = "head";  // The log and the folder of profiles call the side by this word.
  FirstReading reading = FirstReading::brief;
  runner::OnUnknownName on_unknown_name = runner::OnUnknownName::refuse;
  std::optional<fs::path> suite_root;         // Where suite files are, if not in the side's own worktree.
  std::function<void(runner::Plan&)> narrow;  // If it is set, it drops the cases that are not wanted.
};

// Builds a revision in a worktree as `config` says, and reads each case once. Throws EnvironmentError if it
// cannot be built or listed, InputError, and Interrupted.
[[nodiscard]] BuiltSide build_side(const Project& project, const Config& config,
                                   const MeasureOptions& options, const SideRequest& request);

// The checkout as a side. It must be made before any other side is built.
[[nodiscard]] BuiltSide side_of_checkout(const Project& project, Measurement measured);

}  // namespace pawl::flows
