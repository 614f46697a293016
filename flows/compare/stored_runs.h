// Runs `pawl compare` and `pawl check`, which judge runs that already exist.
#pragma once

#include <optional>
#include <string>

#include "flows/project/project.h"
#include "regress/judge/judge.h"

namespace pawl::flows {

// Each side is a result file or a stored revision. The base may also be a file of expected results, which
// `update` rewrites with the head's values.
[[nodiscard]] judge::Verdict compare(const Project& project, const std::string& base, const std::string& head,
                                     const std::optional<std::string>& hardware, judge::JudgeOptions options,
                                     bool update);

// Compares the runs of two stored commits.
[[nodiscard]] judge::Verdict compare_stored(const Project& project, const std::vector<Run>& base,
                                            const std::vector<Run>& head, judge::JudgeOptions options);

// Judges a stored revision against its baseline.
[[nodiscard]] judge::Verdict check(const Project& project, const std::string& revision,
                                   const std::optional<std::string>& hardware,
                                   const judge::JudgeOptions& options);

}  // namespace pawl::flows
