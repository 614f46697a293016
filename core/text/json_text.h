// What the readers of JSON share with those of other text.
#pragma once

#include <string_view>

namespace pawl {

// "NaN", "-inf", "Infinity" and the like.
[[nodiscard]] bool is_non_finite_word(std::string_view word);

// As ==, but it seldom calls memcmp for keys that differ.
[[nodiscard]] inline bool same_key(std::string_view a, std::string_view b) {
  return a.size() == b.size() && (a.empty() || (a.front() == b.front() && a.back() == b.back() && a == b));
}

// The line, from 1, of a byte.
[[nodiscard]] std::size_t line_at(std::string_view text, std::size_t offset);

}  // namespace pawl
