// Reads pawl's own environment variables.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace pawl {

// A variable that is empty counts as unset.
[[nodiscard]] std::optional<std::string> environment_variable(const std::string& name);

[[nodiscard]] std::map<std::string, std::string> whole_environment();
[[nodiscard]] std::map<std::string, std::string> environment_without_secrets();

}  // namespace pawl
