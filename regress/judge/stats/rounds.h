// The statistics of paired rounds: numbers in, numbers out.
#pragma once

#include <optional>
#include <vector>

#include "regress/judge/verdict.h"

namespace pawl::judge {

// What one fresh process a side gave. Samples of one process share its luck, so only rounds are independent.
struct Round {
  double base = 0;
  double head = 0;
  // The logarithm of head over base. Where a value is not positive, it is the difference over the mean size,
  // which has the same sign and is as symmetric.
  double log_ratio = 0;
  bool is_mean = false;  // It is a long round too, and so says nothing of the median call.
};

// The samples were taken in pairs, so both lists have the same length.
[[nodiscard]] Round summarise_round(const std::vector<double>& base, const std::vector<double>& head);

struct PairedEstimate {
  double change = 0;
  std::optional<Interval> interval;  // It is absent while there are too few rounds.
};

// The chance that any interval of a run ever misses its true change.
inline constexpr double kMissesPerRun = 0.01;

// The interval misses with at most this chance, however often it is looked at.
[[nodiscard]] PairedEstimate estimate_with_risk(const std::vector<Round>& rounds, double risk);

// The interval holds for all of `rows` series at once.
[[nodiscard]] PairedEstimate estimate_change(const std::vector<Round>& rounds, std::size_t rows);

// How many rounds like these would narrow the interval to this half-width, as a logarithm.
[[nodiscard]] std::size_t rounds_for_width(const std::vector<Round>& rounds, double half_width, double risk);

}  // namespace pawl::judge
