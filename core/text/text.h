// Small operations on strings, which every folder uses.
#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pawl {

// What a search of text gives when it finds nothing.
inline constexpr std::size_t npos = std::string_view::npos;
inline constexpr std::string_view kNoBreakSpace = "\u00A0";

[[nodiscard]] std::string trim(std::string_view text);
[[nodiscard]] std::string lower(std::string_view text);
// Empty text gives one empty part.
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);
// Splits at runs of spaces, tabs and line feeds. The words point into `text`.
[[nodiscard]] std::vector<std::string_view> split_words(std::string_view text);
[[nodiscard]] std::vector<std::string> non_empty_lines(std::string_view text);
[[nodiscard]] std::string join(const std::vector<std::string>& parts, std::string_view separator);
[[nodiscard]] std::string replaced(std::string text, std::string_view from, std::string_view to);
[[nodiscard]] bool contains(const std::vector<std::string>& list, std::string_view item);
void add_once(std::vector<std::string>& list, const std::string& item);

// Gives "1 case" or "2 cases".
[[nodiscard]] std::string count_of(std::size_t count, std::string_view noun);

// Returns nothing unless the whole text is a value that a Number can hold.
template <typename Number>
[[nodiscard]] std::optional<Number> parse_as(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}
// Reads the whole text as a finite number. The process's locale has no effect.
[[nodiscard]] std::optional<double> parse_number(std::string_view text);
[[nodiscard]] std::optional<int> parse_integer(std::string_view text);
// Whether the word is "NaN", "-inf", "Infinity" or the like.
[[nodiscard]] bool is_non_finite_word(std::string_view word);

// Returns the line, from 1, that holds the byte at `offset`.
[[nodiscard]] std::size_t line_at(std::string_view text, std::size_t offset);

// `*` is any text and `?` any byte. Brackets are literal, as case names hold them.
[[nodiscard]] bool glob_match(std::string_view pattern, std::string_view text);

[[nodiscard]] bool any_glob_matches(const std::vector<std::string>& patterns, std::string_view text);

// Encodes every byte but letters, digits and "-._~", so that "a/b" becomes "a%2Fb".
[[nodiscard]] std::string percent_encoded(std::string_view text);
// "a%2Fb" becomes "a/b". A "%" that two hexadecimal digits do not follow stays.
[[nodiscard]] std::string percent_decoded(std::string_view text);

// Each invalid byte becomes one U+FFFD. The store's escaping relies on that count.
[[nodiscard]] std::string valid_utf8(std::string_view text);
// Cuts the text between characters to at most `max_bytes`. The result ends in "…" if anything was cut.
[[nodiscard]] std::string shorten(std::string_view text, std::size_t max_bytes);
// Makes the text one line that neither a terminal nor the GitHub Actions runner takes for a command.
[[nodiscard]] std::string printable(std::string_view text);

[[nodiscard]] std::string sha256_hex(std::string_view bytes);

}  // namespace pawl
