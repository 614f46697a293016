#include "core/process/environment.h"

#include <unistd.h>
#include <cstdlib>

#include "core/process/secrets.h"

namespace pawl {

std::optional<std::string> environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::map<std::string, std::string> inherited_environment(bool with_secrets) {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view name = assignment.substr(0, equals);
    const std::string_view value = assignment.substr(equals + 1);
    if (with_secrets || !is_secret(name, value)) variables.emplace(name, value);
  }
  return variables;
}

}  // namespace pawl
