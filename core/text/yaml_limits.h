// Refuses YAML that would take too much time or memory to load.
#pragma once

#include <string>

namespace pawl {

// Scans the text without building its tree. Throws InputError if the text nests too deeply or its aliases
// make it too large, and YAML::Exception if it is not YAML.
void check_yaml_limits(const std::string& text, const std::string& source_name);

}  // namespace pawl
