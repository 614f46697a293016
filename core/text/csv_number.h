// Numbers as spreadsheets write them in any locale.
#pragma once

#include <optional>
#include <string_view>

namespace pawl {

// What the text means where `decimal_mark` is '.' or ','. The other of the two, spaces, apostrophes and
// underscores may group the digits before it. Empty if it is no finite number when read that way.
[[nodiscard]] std::optional<double> parse_local_number(std::string_view text, char decimal_mark);

}  // namespace pawl
