// Finds the edits by which a change could let itself pass: to its benchmarks, to its rules and to
// pawl-accepted.yml.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/acceptances.h"
#include "flows/project/project.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

// Whether an entry of pawl.yml names the file, or the file's path or text shows that it holds benchmarks.
// `file` is a path from the repository's top, and `top` is the checkout or worktree to read it in.
[[nodiscard]] bool is_benchmark_file(const Project& project, const fs::path& top, const std::string& file);

// Notes each edit of pawl.yml or of a benchmark that could have let the change through. With no `head`, the
// head is the working tree.
void note_own_edits(const Project& project, const std::string& base, const std::optional<std::string>& head,
                    judge::Verdict& verdict);

// Returns the lines of the head's pawl-accepted.yml, and marks those that the base already has. With no
// `head_commit`, the head is the working tree. Throws InputError if the head's file is wrong.
[[nodiscard]] std::vector<Acceptance> acceptances_between(const Project& project,
                                                          const std::optional<std::string>& base_commit,
                                                          const std::optional<std::string>& head_commit);

}  // namespace pawl::flows
