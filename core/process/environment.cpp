#include "core/process/environment.h"

#include <unistd.h>
#include <cstdlib>
#include <string_view>

#include "core/process/secrets.h"

namespace pawl {

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::map<std::string, std::string> whole_environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) continue;
    variables.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return variables;
}

std::map<std::string, std::string> environment_without_secrets() {
  std::map<std::string, std::string> variables = whole_environment();
  std::erase_if(variables, [](const auto& variable) { return is_secret(variable.first, variable.second); });
  return variables;
}

}  // namespace pawl
