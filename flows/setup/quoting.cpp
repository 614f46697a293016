#include "flows/setup/quoting.h"

#include <algorithm>
#include <cctype>

#include "core/text/text.h"

namespace pawl::flows::setup {

std::string single_quoted(const std::string& text) { return "'" + replaced(text, "'", "''") + "'"; }

std::string yaml_text(const std::string& text) {
  const bool is_plain = !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) &&
                        text.back() != ' ' && is_made_of(text, " _./=-&'\"$()*^>") &&
                        !contains({"null", "true", "false", "yes", "no", "on", "off", "y", "n"}, lower(text));
  return is_plain ? text : single_quoted(text);
}

std::string shell_quoted(const std::string& text) { return "'" + replaced(text, "'", "'\\''") + "'"; }

std::string shell_word(const std::string& text) {
  const std::string word = text.starts_with('-') ? "./" + text : text;
  return is_made_of(word, "_./+-") ? word : shell_quoted(word);
}

bool is_made_of(const std::string& text, std::string_view others) {
  return std::ranges::all_of(text, [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) || others.find(letter) != std::string_view::npos;
  });
}

}  // namespace pawl::flows::setup
