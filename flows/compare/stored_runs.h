// Runs `pawl compare` and `pawl check`, which judge runs that already exist.
#pragma once

#include <optional>
#include <string>

#include "flows/compare/comparison.h"
#include "flows/project/project.h"
#include "flows/project/run_finder.h"
#include "regress/judge/judge.h"

namespace pawl::flows {

// Each side is a result file or a stored revision. The base may also be a file of expected results, which
// `update` rewrites with the head's values.
[[nodiscard]] judge::Verdict compare(const Project& project, const std::string& base, const std::string& head,
                                     const std::optional<std::string>& hardware, judge::JudgeOptions options,
                                     bool update);

// Adds the rows that `ci` or `backfill` proved for these runs, and returns the base that it built. The newest
// proof of a case counts.
[[nodiscard]] std::optional<judge::SideName> add_proofs(RunFinder& finder, const std::vector<Run>& head,
                                                        Comparison& comparison);

// The lines of pawl-accepted.yml by which compare_stored() judges the commits of those runs.
[[nodiscard]] std::vector<Acceptance> acceptances_of_stored(const Project& project, const Run& base,
                                                            const Run& head);

// Compares the runs of two stored commits.
[[nodiscard]] judge::Verdict compare_stored(const Project& project, const std::vector<Run>& base,
                                            const std::vector<Run>& head, judge::JudgeOptions options);

// Judges a stored revision against its baseline.
[[nodiscard]] judge::Verdict check(const Project& project, const std::string& revision,
                                   const std::optional<std::string>& hardware,
                                   const judge::JudgeOptions& options);

}  // namespace pawl::flows
