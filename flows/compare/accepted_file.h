// Finds the lines of pawl-accepted.yml that belong to the change being judged.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/acceptances.h"
#include "flows/project/project.h"

namespace pawl::flows {

// Returns the head's lines, and marks those that the base already has. With no `head_commit`, the head is the
// working tree. Throws InputError if the head's file is wrong.
[[nodiscard]] std::vector<Acceptance> acceptances_between(const Project& project,
                                                          const std::optional<std::string>& base_commit,
                                                          const std::optional<std::string>& head_commit);

}  // namespace pawl::flows
