// Judging runs that already exist.
#pragma once

#include <optional>
#include <string>

#include "flows/project/project.h"
#include "regress/judge/judge.h"

namespace pawl {

// Each side is a result file or a stored revision. The base may also be a file of expected results, which
// `update` brings into line with the head.
[[nodiscard]] Verdict compare(const Project& project, const std::string& base, const std::string& head,
                              const std::optional<std::string>& hardware, JudgeOptions options, bool update);

// The same, for two stored commits' runs.
[[nodiscard]] Verdict compare_stored(const Project& project, const std::vector<Run>& base,
                                     const std::vector<Run>& head, JudgeOptions options);

// A stored revision against its baseline.
[[nodiscard]] Verdict check(const Project& project, const std::string& revision,
                            const std::optional<std::string>& hardware, const JudgeOptions& options);

}  // namespace pawl
