// The `tolerances` of pawl.yml.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/results/run.h"

namespace pawl {

// The actions are ordered from the strictest.
enum class Action { block, warn, ignore };
inline constexpr EnumWords<Action, 3> kActionWords{"action", {"block", "warn", "ignore"}};

// A tolerance or an alert's threshold, as a rule writes it.
struct Tolerance {
  enum class Scale { percent, decibels, bare };

  double amount = 0;  // A fraction, or decibels.
  Scale scale = Scale::percent;

  // Reads "5%", "2,5 %", "0.5 dB" or a number below 1. Throws InputError at `place`.
  [[nodiscard]] static Tolerance parse(std::string_view text, std::string_view metric,
                                       const std::string& place);
  // Decibels fit only a metric in dB, and a percentage fits only the others. A bare number is a fraction,
  // or decibels for a metric in dB that the rule's `glob` names exactly.
  [[nodiscard]] bool fits(std::string_view glob, std::string_view metric, std::string_view unit) const;
};

struct Rule {
  std::string match = "*";   // A glob on the case's name or label.
  std::string metric = "*";  // A glob.
  std::optional<Tolerance> tolerance;
  std::optional<Tolerance> paired_tolerance;
  std::optional<Action> action;
  std::optional<Better> better;
  std::string place;
};

// What the rules, the worker's declarations and pawl's defaults say about one metric of one case.
struct Policy {
  double tolerance = 0;  // A fraction; for a metric in dB, decibels.
  double paired_tolerance = 0;
  std::optional<Action> action;  // The action is absent where no rule gives one.
  std::optional<Better> better;
  bool has_own_rule = false;  // A rule names the metric exactly, so it is judged even if it is derived.
};

// For each field, the last matching rule that sets it wins. The value of `metric` is not read.
[[nodiscard]] Policy policy_for(const std::vector<Rule>& rules, const CaseId& id, const std::string& name,
                                const Metric& metric);

// Reads a tolerance for a metric in `unit`: "1 dB" for decibels, and otherwise "5%", "2,5 %" or a fraction
// below 1. Throws InputError at `place`.
[[nodiscard]] double parse_tolerance(std::string_view text, std::string_view unit, const std::string& place);

}  // namespace pawl
