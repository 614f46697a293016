// Finds the characters that a terminal obeys instead of showing.
#pragma once

#include <cstddef>
#include <string_view>

namespace pawl {

// Returns the length in bytes of the control character that starts the UTF-8 `text`, or 0 if none does.
[[nodiscard]] inline std::size_t control_length(std::string_view text) {
  const auto byte = static_cast<unsigned char>(text.front());
  if (byte < 0x80) return byte < 0x20 || byte == 0x7F ? 1 : 0;
  if (const std::string_view two = text.substr(0, 2); two >= "\xC2\x80" && two <= "\xC2\x9F") return 2;
  // U+202A to U+202E and U+2066 to U+2069 reorder the text around them.
  const std::string_view three = text.substr(0, 3);
  const bool reorders = (three >= "\xE2\x80\xAA" && three <= "\xE2\x80\xAE") ||
                        (three >= "\xE2\x81\xA6" && three <= "\xE2\x81\xA9");
  return reorders ? 3 : 0;
}

}  // namespace pawl
