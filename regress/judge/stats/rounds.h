// The statistics of paired rounds: numbers in, numbers out.
#pragma once

#include <optional>
#include <vector>

#include "regress/judge/verdict.h"

namespace pawl::judge {

// A round holds what one fresh process on each side measured. All samples of a process share its memory
// layout and its place on the machine, so only rounds are independent.
struct Round {
  double base = 0;
  double head = 0;
  // The logarithm of head over base. Where a value is not positive, it is the difference over the mean size,
  // which has the same sign and is as symmetric.
  double log_ratio = 0;
  bool is_mean = false;  // The samples are means of many calls, so they say nothing of the median call.
};

// The samples were taken in pairs, so both lists have the same length.
[[nodiscard]] Round summarise_round(const std::vector<double>& base, const std::vector<double>& head);

struct PairedEstimate {
  double change = 0;
  std::optional<Interval> interval;  // There is no interval while there are too few rounds.
};

// The chance that any interval of a run ever misses its true change.
inline constexpr double kMissesPerRun = 0.01;

// The interval misses with at most this chance, however often it is looked at.
[[nodiscard]] PairedEstimate estimate_with_risk(const std::vector<Round>& rounds, double risk);

// The interval holds for all of `rows` series at once.
[[nodiscard]] PairedEstimate estimate_change(const std::vector<Round>& rounds, std::size_t rows);

// Returns how many rounds like these would narrow the interval to this half-width, as a logarithm.
[[nodiscard]] std::size_t rounds_for_width(const std::vector<Round>& rounds, double half_width, double risk);

}  // namespace pawl::judge
