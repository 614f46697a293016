// Numbers as spreadsheets write them in any locale.
#pragma once

#include <optional>
#include <string_view>

namespace pawl {

// Reads a number whose `decimal_mark` is '.' or ','. The other of those two, spaces, apostrophes and
// underscores may group the digits before the mark. Returns nothing if the text is no finite number when read
// that way.
[[nodiscard]] std::optional<double> parse_local_number(std::string_view text, char decimal_mark);

}  // namespace pawl
