// Building the base so that it can be compared with a given head.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/compare/side.h"

namespace pawl::flows {

struct BaseSide {
  std::string commit;
  std::optional<BuiltSide> built;
  std::string problem;  // Why there is none.
  // The entries of the base's own pawl.yml. It is empty where the change adopts pawl.
  std::optional<std::vector<BenchmarkEntry>> own_entries;
  bool is_as_committed = false;    // It ran as its own pawl.yml says, with no file of the head's.
  bool has_dropped_entry = false;  // It has an entry that the head lacks, or runs in another way.
  std::vector<std::string> notes;
};

// The head's `build` and entries come first, with the benchmark files that only the head has. Where they do
// not fit the base, its own pawl.yml is used. `request` names the base's commit. Throws only Interrupted.
[[nodiscard]] BaseSide build_base(const Project& project, const BuiltSide& head,
                                  const MeasureOptions& options, SideRequest request);

// The entries of a commit's pawl.yml, as BaseSide::own_entries.
[[nodiscard]] std::optional<std::vector<BenchmarkEntry>> own_entries_at(const Project& project,
                                                                        const std::string& commit);

// The base's failures that keep one of the head's good cases from being compared.
[[nodiscard]] std::vector<CaseResult> hindering_failures(const BuiltSide& base, const Run& head);

// Whether the base has the entry of that name itself, so that it should have been able to run it.
[[nodiscard]] bool is_own_entry(const Project& project, const BaseSide& base, const std::string& name);

}  // namespace pawl::flows
