// This file keeps users' text from steering a terminal or a job's log, as JSON and CSV hold that text whole.
#pragma once

#include <string>
#include <string_view>

namespace pawl::cli {

// JSON only gets more escapes, so it keeps its meaning. Other text is changed only if it is about to be
// shown.
[[nodiscard]] std::string safe_for_standard_output(std::string_view data, bool is_json);

}  // namespace pawl::cli
