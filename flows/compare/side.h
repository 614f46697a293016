// Makes one side of a comparison: a revision that has been built, listed and measured once.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "flows/project/measure.h"
#include "flows/project/project.h"
#include "flows/project/worktrees.h"
#include "runner/python/prefix.h"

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

// Tells a side's own files, which are in its checkout or its Python prefix, from files that both sides may
// use.
struct OwnFolders {
  fs::path top;
  fs::path prefix;

  OwnFolders(const Project& project, const fs::path& root)
      : top(fs::weakly_canonical(project.top_of(root))),
        prefix(fs::weakly_canonical(runner::PythonPrefix(root).folder())) {}

  [[nodiscard]] bool is_in_prefix(const fs::path& file) const { return is_below(file, prefix); }
  [[nodiscard]] bool hold(const fs::path& file) const { return is_below(file, top) || is_in_prefix(file); }

  // Returns a name that the other side's copy of the file has too. A file outside the side's folders keeps
  // its path.
  [[nodiscard]] fs::path place_of(const fs::path& file) const {
    if (is_in_prefix(file)) return ".pawl/python" / file.lexically_relative(prefix);
    return is_below(file, top) ? file.lexically_relative(top) : file;
  }
};

}  // namespace pawl::flows
