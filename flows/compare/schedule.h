// Which benchmark gets the next paired round. These decisions are pure: they read no clock.
#pragma once

#include <optional>
#include <vector>

#include "core/text/clock.h"
#include "regress/judge/steps/paired.h"

namespace pawl::flows {

// How far the rounds of one case or one command have come.
struct PairingState {
  judge::Need need = judge::Need::nothing;  // It is the most urgent among its rows.
  std::size_t rows = 1;
  Seconds round_time{};  // It is a guess until the first round.
  std::size_t rounds = 0;
  Seconds spent{};
  Seconds charged{};  // This part of `spent` counts against the budget.
  bool is_of_harness = false;
};

struct TimeBudget {
  Seconds total{};
  Seconds per_case{};  // It limits only the rounds that add precision.
  Seconds per_harness_case = per_case;
};

// Everything gets a first round before anything gets a second, the quickest first. Then rows that are in
// doubt share the time evenly, and what is left buys precision. Once the budget is spent, only suspects go
// on.
[[nodiscard]] std::optional<std::size_t> next_to_pair(const std::vector<PairingState>& states,
                                                      const TimeBudget& budget);

// Books a round. A suspect's rounds beyond its even share are free, so that it starves no other case.
void book_round(PairingState& state, Seconds took, std::size_t sharers, const TimeBudget& budget);

// How long a round may last to see enough calls for their mean.
[[nodiscard]] Seconds long_round_limit(const PairingState& state, std::size_t sharers,
                                       const TimeBudget& budget);

}  // namespace pawl::flows
