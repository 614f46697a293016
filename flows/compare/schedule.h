// Decides which benchmark gets the next paired round. The functions are pure, and read no clock.
#pragma once

#include <optional>
#include <vector>

#include "core/text/clock.h"
#include "regress/judge/steps/paired.h"

namespace pawl::flows {

// How far the rounds of one case or one command have come.
struct PairingState {
  judge::Need need = judge::Need::nothing;  // The most urgent need among the rows.
  std::size_t rows = 1;
  Seconds round_time{};  // The mean time of a round, or a guess before the first.
  std::size_t rounds = 0;
  Seconds spent{};
  Seconds charged{};  // This part of `spent` counts against the budget.
  bool is_of_harness = false;
  bool leans_worse = false;    // Some row does, as in judge::RowNeed.
  Seconds start_time{};        // The next round must first spend this on starting workers that others share.
  bool has_regressed = false;  // These two hold if they do for some row.
  bool is_unproven = false;
  std::optional<Seconds> quickest_round;
};

struct TimeBudget {
  Seconds total{};
  Seconds per_case{};  // This limit applies only to the rounds that add precision.
  Seconds per_harness_case = per_case;
};

// Every pairing gets a first round before any gets a second, the quickest first. Then the rows in doubt share
// the time evenly, and the rest buys precision. Once the budget is spent, only the rows that look worse get
// rounds.
[[nodiscard]] std::optional<std::size_t> next_to_pair(const std::vector<PairingState>& states,
                                                      const TimeBudget& budget);

// Counts a round against the budget, which `sharers` pairings share. A pairing that looks worse is not
// charged beyond its even share, so that it starves no other.
void book_round(PairingState& state, Seconds took, std::size_t sharers, const TimeBudget& budget);

// Returns how long the next round should be if the budget has too little for whole ones, and else zero.
[[nodiscard]] Seconds brief_round_length(const PairingState& state, std::size_t sharers,
                                         const TimeBudget& budget);

// Returns how long a round may last in order to see enough calls for their mean.
[[nodiscard]] Seconds long_round_limit(const PairingState& state, std::size_t sharers,
                                       const TimeBudget& budget);

}  // namespace pawl::flows
