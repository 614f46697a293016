// The `tolerances` of pawl.yml.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/results/run.h"

namespace pawl {

// From the strictest.
enum class Action { block, warn, ignore };
inline constexpr EnumWords<Action, 3> kActionWords{"action", {"block", "warn", "ignore"}};

struct Rule {
  std::string match = "*";   // A glob on the case's name or label.
  std::string metric = "*";  // A glob.
  std::optional<double> tolerance;
  std::optional<double> paired_tolerance;
  std::optional<Action> action;
  std::optional<Better> better;
  std::string place;
};

// What the rules and the defaults say about one metric of one case.
struct Policy {
  double tolerance = 0;  // A fraction; for `sqnr`, decibels.
  double paired_tolerance = 0;
  std::optional<Action> action;  // Absent where no rule says.
  std::optional<Better> better;
};

// For each field, the last matching rule that sets it wins.
[[nodiscard]] Policy policy_for(const std::vector<Rule>& rules, const CaseId& id, const std::string& metric);

[[nodiscard]] bool is_in_decibels(std::string_view metric);

// "5%", "2,5 %" or a fraction below 1; for `sqnr`, "1 dB". Throws InputError at `place`.
[[nodiscard]] double parse_tolerance(std::string_view text, std::string_view metric,
                                     const std::string& place);

}  // namespace pawl
