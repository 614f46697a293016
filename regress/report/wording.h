// What every report says alike, as plain text: the order of rows, their cells and the headline.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "regress/judge/verdict.h"

namespace pawl::report {

using RowList = std::vector<const judge::Row*>;

// Returns the case's label, with its version if that is above 1.
[[nodiscard]] std::string case_text(const CaseId& id);
// The params as a JSON object, which no name or value can make ambiguous.
[[nodiscard]] std::string params_json(const CaseId& id);
// Formats a value in human units. Returns "" if there is no value.
[[nodiscard]] std::string value_text(const std::string& metric, std::optional<double> value,
                                     const std::string& unit);

[[nodiscard]] bool is_warning(const judge::Row& row);
// Returns whether the row blocks, warns, leaves a doubt, or is inconclusive beyond its tolerance. Such rows
// sort first.
[[nodiscard]] bool needs_attention(const judge::Row& row);
// Returns whether the row is flaky or fails at the base too, and so is not this change's doing. Such rows
// sort next.
[[nodiscard]] bool stands_apart(const judge::Row& row);
[[nodiscard]] RowList worst_first(const judge::Verdict& verdict);

[[nodiscard]] std::string outcome_text(const judge::Row& row);
// "+12.2% ±2.0%", or "+12.2% [+9.0%, +30.0%]" for a lopsided interval; a difference such as "+3"
// where there is no ratio, and for decibels.
[[nodiscard]] std::string change_text(const judge::Row& row);
[[nodiscard]] std::string tolerance_text(const judge::Row& row);
// The smallest change that could have been told from noise; empty where the noise is not known.
[[nodiscard]] std::string detectable_text(const judge::Row& row);
// Returns "" where no two values were compared.
[[nodiscard]] std::string evidence_text(const judge::Row& row);
// "bandwidth 35.2 GB/s → 31.4 GB/s, speedup 8.10x → 7.20x".
[[nodiscard]] std::string derived_text(const judge::Row& row);

// "1 regressed, 2 warnings, 40 unchanged", for rows that are worst first.
[[nodiscard]] std::string count_text(std::span<const judge::Row* const> rows);
// "Performance check passed: 40 unchanged; no case is more than 3.1% slower". The headline holds no users'
// text.
[[nodiscard]] std::string headline(const judge::Verdict& verdict, const RowList& rows);
// Returns a line with each doubt's cause and remedy.
[[nodiscard]] std::vector<std::string> doubt_lines(const judge::Verdict& verdict);

// "51ab123 (main) → 9f2c456 (faster-exp)", with each piece of users' text put through `quote`.
[[nodiscard]] std::string sides_text(const judge::Verdict& verdict, std::string (*quote)(std::string_view));
// The hardware that all rows share, if they do.
[[nodiscard]] std::optional<std::string> sole_hardware(const judge::Verdict& verdict);

}  // namespace pawl::report
