// This file finds PostgreSQL's server programs on this machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/process/process.h"
#include "regress/store/server/server_account.h"

namespace pawl::store {

// Returns the folders that may hold the programs: the one on the PATH, then the distributions' own, newest
// first.
[[nodiscard]] std::vector<fs::path> installation_folders();

// Returns the first of `folders` that has the version `major`, or, for a store with no data yet, any version
// that pawl supports. Throws EnvironmentError, which says what to install.
[[nodiscard]] fs::path choose_installation(const std::vector<fs::path>& folders, std::optional<int> major,
                                           const fs::path& store_folder, const ServerAccount& account);

// The command runs as `account`, with none of pawl's environment: no secret, no PG* variable and no locale.
[[nodiscard]] Command server_command(const fs::path& program, const std::vector<std::string>& arguments,
                                     const ServerAccount& account);

}  // namespace pawl::store
