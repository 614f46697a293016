// Checks a word against the known ones, and suggests the nearest for a misspelt one.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace pawl {

// Returns the candidate that needs the fewest edits, ignoring letter case.
[[nodiscard]] std::optional<std::string> nearest_spelling(std::string_view word,
                                                          const std::vector<std::string>& candidates);

// Whether `word` is so close to `known` that it can only be a slip of the hand.
[[nodiscard]] bool is_near_miss(std::string_view word, std::string_view known);

// Gives "did you mean 'x'?" if a candidate is a near miss, and else `otherwise`.
[[nodiscard]] std::string suggestion_or(std::string_view word, const std::vector<std::string>& candidates,
                                        const std::string& otherwise);

// Gives a message such as "unknown key 'tolerence'; did you mean 'tolerance'? (choose from: …)"
[[nodiscard]] std::string unknown_word(std::string_view kind, std::string_view word,
                                       const std::vector<std::string>& candidates);

// Returns the position of `word` in `words`, in any letter case. Throws InputError at `place`.
[[nodiscard]] std::size_t choose_word(std::string_view kind, std::string_view word,
                                      const std::vector<std::string>& words, const std::string& place);

// The words of an enumeration, in the order of its values.
template <typename Enum, std::size_t Count>
struct EnumWords {
  std::string_view kind;
  std::array<std::string_view, Count> words;

  [[nodiscard]] std::string name(Enum value) const {
    return std::string(words.at(static_cast<std::size_t>(value)));
  }
  [[nodiscard]] Enum parse(std::string_view word, const std::string& place = {}) const {
    return static_cast<Enum>(choose_word(kind, word, {words.begin(), words.end()}, place));
  }
};

}  // namespace pawl
