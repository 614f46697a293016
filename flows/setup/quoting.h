// Quotes text from a user's repository, so that YAML and the shell read it as plain text.
#pragma once

#include <string>

namespace pawl::flows::setup {

// Puts the text in single quotes, as YAML and Actions' expressions both read them.
[[nodiscard]] std::string single_quoted(const std::string& text);
// Quotes the text only if YAML would read it as something else. The result is not safe inside [] or {}.
[[nodiscard]] std::string yaml_text(const std::string& text);
// Puts the text in single quotes, as a shell reads them.
[[nodiscard]] std::string shell_quoted(const std::string& text);
// Quotes the text only if a shell would read it as something else. A leading "-" gets "./" before it, so that
// a path is not taken for an option.
[[nodiscard]] std::string shell_word(const std::string& text);

// Whether the text has nothing but ASCII letters, digits and the characters of `others`.
[[nodiscard]] bool is_made_of(const std::string& text, std::string_view others);

}  // namespace pawl::flows::setup
