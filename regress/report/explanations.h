// Words what a report says beyond its rows, as plain text.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "regress/report/wording.h"

namespace pawl::report {

inline constexpr std::string_view kApartTitle = "Flaky, or failing at the base too; these do not block";
inline constexpr std::string_view kSummaryTitle = "Geometric mean of the cases on both sides";
inline constexpr std::string_view kAcceptSentence =
    "If it is intended, adding its line to `pawl-accepted.yml`, with a reason, accepts it:";

// Replaces a function's arguments by "…", the most deeply nested first, until its name fits.
[[nodiscard]] std::string brief_name(const std::string& full_name, std::size_t max_bytes);
// Returns a text such as "+65,536".
[[nodiscard]] std::string move_text(const judge::FunctionChange& function);
// Returns a text such as "src/dot.h:12", with "(new)" or "(gone)" if only one side ran the function.
[[nodiscard]] std::string place_text(const judge::FunctionChange& function);

// Returns a line such as "quick: time +1.2% (40 cases), instructions 0.0% (12 cases)" for each suite and
// hardware.
[[nodiscard]] std::vector<std::string> summary_lines(const judge::Verdict& verdict);

// Returns the lines that would accept the doubts and the blocking rows, once each. The lines are printable,
// and none can close a fenced block.
[[nodiscard]] std::vector<std::string> accept_lines(const judge::Verdict& verdict, const RowList& rows);

}  // namespace pawl::report
