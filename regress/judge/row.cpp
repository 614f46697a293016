#include "regress/judge/row.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/results/gpu_hardware.h"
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

double least_tolerance(const Row& row) {
  // A process's resident size moves by this much with how its libraries happen to be paged in.
  constexpr double kResidentSlackBytes = 4 << 20;
  // A kernel's time moves by this much with where its code and data happen to lie on the GPU.
  constexpr double kGpuSlackNanoseconds = 250;
  constexpr double kMostSlack = 0.5;
  const auto share_of = [&](double slack, const char* unit) {
    const double base = row.base.value_or(0) * conversion_factor(row.unit, unit).value_or(0);
    return base <= 0 ? 0 : std::min(kMostSlack, std::ceil(100 * slack / base) / 100);
  };
  if (row.is_resident_size) return share_of(kResidentSlackBytes, "bytes");
  return row.metric == "time" && cuda_index(row.id) ? share_of(kGpuSlackNanoseconds, "ns") : 0;
}

double tolerance_of(const Row& row, const Policy& policy) {
  return std::max(policy.tolerance, least_tolerance(row));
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
