// Builds the base so that it can be compared with a given head.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/compare/side.h"

namespace pawl::flows {

struct BaseSide {
  std::string commit;
  std::optional<BuiltSide> built;
  std::string problem;  // Why `built` is empty.
  // The entries of the base's own pawl.yml. There is no value if the change adopts pawl.
  std::optional<std::vector<BenchmarkEntry>> own_entries;
  bool is_as_committed = false;    // The base ran as its own pawl.yml says, with no file of the head's.
  bool has_dropped_entry = false;  // The base has an entry that the head lacks, or runs in another way.
  std::vector<std::string> notes;
};

// Tries the base with the head's `build` and entries, and lends it the benchmark files that only the head
// has. If those do not work there, the base's own pawl.yml is used. `request` names the base's commit. A
// failure is returned in `problem`, and not thrown.
[[nodiscard]] BaseSide build_base(const Project& project, const BuiltSide& head,
                                  const MeasureOptions& options, SideRequest request);

// Returns the benchmark files that the head's folder has, and the commit `base` lacks.
[[nodiscard]] Overlay new_benchmark_files(const Project& project, const Measurement& head,
                                          const std::string& base);

// Returns the entries of a commit's pawl.yml, or no value if the change from that commit adopts pawl.
[[nodiscard]] std::optional<std::vector<BenchmarkEntry>> own_entries_at(const Project& project,
                                                                        const std::string& commit);

// Returns the base's failures that keep one of the head's good cases from being compared.
[[nodiscard]] std::vector<CaseResult> hindering_failures(const BuiltSide& base, const Run& head);

// Whether the base's own pawl.yml has the entry, so that the base should have been able to run it.
[[nodiscard]] bool is_own_entry(const Project& project, const BaseSide& base, const std::string& name);

}  // namespace pawl::flows
