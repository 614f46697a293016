// Reads keys and numbers as leniently as torchao's Python does.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/yaml.h"

namespace pawl::runner {

// torchao passes over keys that it does not know. A misspelt key is refused here, and any other draws a
// warning.
void check_keys(const YamlValue& map, const std::vector<std::string>& known);

// Reads a number that may have blanks around it, or underscores between its digits.
[[nodiscard]] std::optional<int> whole_number(std::string_view text);
// Throws InputError if the key's value is anything else, or below `least`.
[[nodiscard]] std::optional<int> whole_number_at(const YamlValue& map, const std::string& key, int least);

}  // namespace pawl::runner
