#include "regress/judge/row.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/results/units.h"

namespace pawl::judge {

void add_note(Row& row, const std::string& note) {
  if (row.note.find(note) == std::string::npos) row.note += (row.note.empty() ? "" : "; ") + note;
}

double harm_of(double change, Better better) {
  if (better == Better::lower) return change;
  return change > -1 ? 1 / (1 + change) - 1 : std::numeric_limits<double>::infinity();
}

double worse_end(const Interval& interval, Better better) {
  return better == Better::lower ? interval.high : interval.low;
}

double tolerance_of(const Row& row, const Policy& policy) {
  // A process's resident size moves by this much with how its libraries happen to be paged in.
  constexpr double kResidentSlackBytes = 4 << 20;
  constexpr double kMostResidentSlack = 0.5;
  if (!row.is_resident_size) return policy.tolerance;
  const double bytes = row.base.value_or(0) * conversion_factor(row.unit, "bytes").value_or(0);
  if (bytes <= 0) return policy.tolerance;
  return std::max(policy.tolerance,
                  std::min(kMostResidentSlack, std::ceil(100 * kResidentSlackBytes / bytes) / 100));
}

void compare_values(Row& row, double base, double head, double tolerance) {
  row.base = base;
  row.head = head;
  row.tolerance = tolerance;
  const double change = head == base ? 0 : head / base - 1;
  if (std::isfinite(change)) {
    row.change = std::abs(change) < kRoundingSlack ? 0 : change;
    row.interval = {*row.change, *row.change};
  }
  // Any move from zero is past every tolerance. The sign comes from the values, as the base may be negative.
  const double size = std::abs(is_decibels(row.unit) ? head - base : change);
  if (size <= tolerance + kRoundingSlack) {
    row.verdict = RowVerdict::unchanged;
  } else {
    row.verdict =
        (head > base) == (row.better == Better::lower) ? RowVerdict::regressed : RowVerdict::improved;
  }
}

RowVerdict outcome_within(double change, const Interval& interval, double tolerance, Better better) {
  const double limit = tolerance + kRoundingSlack;
  if (interval.low >= -limit && interval.high <= limit) return RowVerdict::unchanged;
  if (std::abs(change) <= limit || (interval.low <= 0 && interval.high >= 0)) return RowVerdict::inconclusive;
  return (change > 0) == (better == Better::lower) ? RowVerdict::regressed : RowVerdict::improved;
}

void set_blocking(Row& row, const std::vector<Rule>& rules) {
  const std::optional<Action> action = row.policy(rules).action;
  if (!row.has_direction && (row.verdict == RowVerdict::regressed || row.verdict == RowVerdict::improved))
    row.verdict = RowVerdict::inconclusive;
  const bool bad = row.verdict == RowVerdict::regressed || row.verdict == RowVerdict::failed;
  row.blocks = bad && action.value_or(Action::block) == Action::block;
  row.ignored = action == Action::ignore;
}

}  // namespace pawl::judge
