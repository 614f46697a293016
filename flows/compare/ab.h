// Paired runs on request: two revisions, or two shell commands.
#pragma once

#include <string>

#include "flows/project/measure.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

// The full hash. Throws InputError, with the nearest branch.
[[nodiscard]] std::string commit_named(const Project& project, const std::string& revision);

// Builds both in worktrees. Nothing is stored. Throws EnvironmentError if the head cannot be built.
[[nodiscard]] judge::Verdict compare_revisions(const Project& project, const std::string& base,
                                               const std::string& head, const MeasureOptions& options);

[[nodiscard]] judge::Verdict compare_commands(const Project& project, const std::string& base,
                                              const std::string& head, const MeasureOptions& options);

}  // namespace pawl::flows
