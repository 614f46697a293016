#include "core/text/json_text.h"

#include <algorithm>

#include "core/text/text.h"

namespace pawl {

bool is_non_finite_word(std::string_view word) {
  if (word.starts_with('-') || word.starts_with('+')) word.remove_prefix(1);
  if (word.size() != 3 && word.size() != 8) return false;
  const std::string folded = lower(word);
  return folded == "nan" || folded == "inf" || folded == "infinity";
}

std::size_t line_at(std::string_view text, std::size_t offset) {
  const std::string_view before = text.substr(0, offset);
  return 1 + std::count(before.begin(), before.end(), '\n');
}

}  // namespace pawl
