// Running git, for the sources that implement Repository.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/process/process.h"
#include "core/results/run.h"

namespace pawl::git {

using Arguments = std::vector<std::string>;

inline constexpr Seconds kFetchTimeLimit{1800};

[[nodiscard]] Output run(const fs::path& folder, Arguments arguments, Seconds limit = kNoTimeLimit,
                         TextMap environment = {});
// Gives the trimmed output, or nothing if git fails.
[[nodiscard]] std::optional<std::string> ask(const fs::path& folder, const Arguments& arguments);
// Gives the trimmed output. Throws EnvironmentError if git fails.
std::string must(const fs::path& folder, const Arguments& arguments, const TextMap& environment = {});
// Gives the fields that a command prints with -z. Throws EnvironmentError if git fails.
[[nodiscard]] std::vector<std::string> fields(const fs::path& folder, const Arguments& arguments);

// Puts options in front that offer GITHUB_TOKEN to `trusted_server`, if that asks.
[[nodiscard]] Arguments with_token(const std::string& trusted_server, const Arguments& arguments);

}  // namespace pawl::git
