#include "regress/report/prose.h"

#include <algorithm>

#include "core/text/text.h"
#include "regress/report/cell_text.h"

namespace pawl::report {
namespace {

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_letter_or_digit(char byte) {
  return is_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

bool is_plain(std::string_view word, bool starts_line) {
  // "1." and "1)" would start a list.
  if (starts_line && word.find_first_not_of("0123456789.)") == std::string_view::npos &&
      !is_digit(word.back()))
    return false;
  if (word.starts_with('(')) word.remove_prefix(1);
  word = word.substr(0, word.find_last_not_of(".,:;)") + 1);
  const bool is_figure = std::any_of(word.begin(), word.end(), is_digit) &&
                         word.find_first_not_of("0123456789.,+-%") == std::string_view::npos;
  return is_figure || (!word.empty() && std::all_of(word.begin(), word.end(), is_letter_or_digit));
}

}  // namespace

std::string markdown_prose(std::string_view sentence) {
  std::vector<std::string> parts;
  std::vector<std::string> quoted;
  const auto close_span = [&] {
    if (!quoted.empty()) parts.push_back(code_span(join(quoted, " ")));
    quoted.clear();
  };
  for (const std::string& word : split(inline_text(sentence), ' ')) {
    if (word.empty()) continue;
    if (is_plain(word, parts.empty() && quoted.empty())) {
      close_span();
      parts.push_back(word);
    } else {
      quoted.push_back(word);
    }
  }
  close_span();
  return join(parts, " ");
}

}  // namespace pawl::report
