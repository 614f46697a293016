// Text from a user's repository, written so that it stays text.
#pragma once

#include <string>

namespace pawl::flows::setup {

// In single quotes, as YAML and Actions' expressions both read them.
[[nodiscard]] std::string single_quoted(const std::string& text);
// Quoted only where YAML would read it as something else. Not for use inside [] or {}.
[[nodiscard]] std::string yaml_text(const std::string& text);
// Quoted only where a shell would read it as something else.
[[nodiscard]] std::string shell_word(const std::string& text);

// Whether it has nothing but ASCII letters, digits and the characters of `others`.
[[nodiscard]] bool is_made_of(const std::string& text, std::string_view others);

}  // namespace pawl::flows::setup
