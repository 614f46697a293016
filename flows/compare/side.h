// Makes one side of a comparison: a revision that has been built, listed and measured once.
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
  std::optional<Worktree> worktree;  // There is none if the side is the user's checkout.
  // A digest of each file outside the side's own folders that its build wrote and its benchmarks used.
  std::map<fs::path, std::string> outside_products;

  [[nodiscard]] Run& run() { return measured.execution.run; }
  [[nodiscard]] const Run& run() const { return measured.execution.run; }
};

// How long the first reading of each case is.
enum class FirstReading {
  brief,  // The reading gives only statuses, exact metrics and the order of the rounds.
  full,   // The reading is good enough to be stored.
};

struct SideRequest {
  WorktreeRequest worktree;
  const char* name = "head";  // The log and the folder of profiles call the side by this word.
  FirstReading reading = FirstReading::brief;
  runner::OnUnknownName on_unknown_name = runner::OnUnknownName::refuse;
  std::optional<fs::path> suite_root;         // Where suite files are, if not in the side's own worktree.
  std::function<void(runner::Plan&)> narrow;  // Drops the cases that are not wanted. It may be unset.
};

// Builds a revision in a worktree as `config` says, and measures each case once. Throws EnvironmentError if
// the revision cannot be built or listed, and InputError for a wrong selection.
[[nodiscard]] BuiltSide build_side(const Project& project, const Config& config,
                                   const MeasureOptions& options, const SideRequest& request);

// Makes a side of the measured checkout. Call it before any other side is built.
[[nodiscard]] BuiltSide side_of_checkout(const Project& project, Measurement measured);

}  // namespace pawl::flows
