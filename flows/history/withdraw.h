// This file takes a run from a broken machine out of the history, and brings it back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "flows/project/project.h"

namespace pawl::flows {

// `word` is the start of a run's id, or a revision for all its runs. Both throw InputError if it
// names none, or could name two things.
void withdraw_runs(const Project& project, const std::string& word,
                   const std::optional<std::string>& hardware, const std::string& reason);
void bring_back_runs(const Project& project, const std::string& word,
                     const std::optional<std::string>& hardware);

// Returns the withdrawn runs, oldest first.
[[nodiscard]] std::vector<store::RunEntry> withdrawn_runs(const Project& project,
                                                          const std::optional<std::string>& hardware);

}  // namespace pawl::flows
