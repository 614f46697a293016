#pragma once

#include <string>

namespace pawl {

// Goes through the text without building it. Throws InputError if it nests too deeply or its aliases make it
// too large, and YAML::Exception if it is not YAML.
void check_yaml_limits(const std::string& text, const std::string& source_name);

}  // namespace pawl
