// JSON and CSV hold users' text whole, and standard output may be a terminal or a job's log.
#pragma once

#include <string>
#include <string_view>

namespace pawl::cli {

// JSON keeps its meaning, with more of it escaped. Other text is changed only where it is about to be shown.
[[nodiscard]] std::string safe_for_standard_output(std::string_view data);

}  // namespace pawl::cli
