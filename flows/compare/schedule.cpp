#include "flows/compare/schedule.h"

#include <algorithm>
#include <utility>

namespace pawl::flows {
namespace {

enum class Turn { first_round, doubt, precision, none };

Seconds own_time(const PairingState& state, const TimeBudget& budget) {
  if (!state.is_of_harness) return budget.per_case * static_cast<double>(state.rows);
  // A harness's time is short, and would often end while a small regression still reads below its tolerance.
  return state.leans_worse ? std::min(3 * budget.per_harness_case, budget.per_case) : budget.per_harness_case;
}

Turn turn_of(const PairingState& state, bool has_time, bool has_regression, const TimeBudget& budget) {
  constexpr std::size_t kMostRoundsForPrecision = 1000;
  constexpr std::size_t kMostRounds = 20'000;
  if (state.need == judge::Need::nothing || (!has_time && state.need != judge::Need::confirmation))
    return Turn::none;
  if (state.rounds == 0) return Turn::first_round;
  // A row at its tolerance could take the whole budget, although another has already shown the regression.
  constexpr double kBudgetsBesideRegression = 3;
  constexpr std::size_t kRoundsBesideRegression = 25;
  if (has_regression && state.need == judge::Need::decision && !state.is_unproven &&
      state.rounds >= kRoundsBesideRegression &&
      state.spent > kBudgetsBesideRegression * budget.per_case * static_cast<double>(state.rows))
    return Turn::none;
  if (state.need != judge::Need::precision) return state.rounds < kMostRounds ? Turn::doubt : Turn::none;
  const bool has_own_time = state.spent + state.round_time <= own_time(state, budget);
  return has_own_time && state.rounds < kMostRoundsForPrecision ? Turn::precision : Turn::none;
}

// Quick cases take their brief rounds in sweeps, as the shared processes start anew when a case comes again.
// A slow case goes by its quickest round, since one stall of the machine could outlast its whole share.
Seconds time_after_next_round(const PairingState& state, std::size_t sharers, const TimeBudget& budget) {
  constexpr double kLengthsOfQuickRound = 4;
  const Seconds brief = brief_round_length(state, sharers, budget);
  if (state.quickest_round && brief > Seconds::zero()) {
    return std::max(*state.quickest_round, kLengthsOfQuickRound * brief) *
               static_cast<double>(state.rounds + 1) +
           state.start_time;
  }
  return state.spent + state.round_time + state.start_time;
}

}  // namespace

std::optional<std::size_t> next_to_pair(const std::vector<PairingState>& states, const TimeBudget& budget) {
  Seconds charged{};
  for (const PairingState& state : states) charged += state.charged;
  const bool has_regression = std::ranges::any_of(states, &PairingState::has_regressed);
  std::optional<std::size_t> next;
  std::pair best{Turn::none, Seconds::zero()};
  for (std::size_t index = 0; index < states.size(); ++index) {
    const PairingState& state = states[index];
    const std::pair rank{turn_of(state, charged < budget.total, has_regression, budget),
                         time_after_next_round(state, states.size(), budget)};
    if (rank.first == Turn::none || !(rank < best)) continue;
    best = rank;
    next = index;
  }
  return next;
}

void book_round(PairingState& state, Seconds took, std::size_t sharers, const TimeBudget& budget) {
  const Seconds share = budget.total / static_cast<double>(sharers);
  state.charged += state.need == judge::Need::confirmation
                       ? std::clamp(share - state.charged, Seconds::zero(), took)
                       : took;
  state.spent += took;
  state.quickest_round = std::min(took, state.quickest_round.value_or(took));
  state.round_time = state.spent / static_cast<double>(++state.rounds);
}

Seconds brief_round_length(const PairingState& state, std::size_t sharers, const TimeBudget& budget) {
  constexpr std::size_t kFewestSharers = 20;
  constexpr Seconds kShareForWholeRounds{1.5};
  // About five rounds prove a row. Blaming one takes more, and those are whole.
  constexpr std::size_t kScreeningRounds = 5;
  constexpr double kRoundsInShare = 8;
  const Seconds share = budget.total / static_cast<double>(sharers);
  const bool is_suspect = state.need == judge::Need::confirmation || state.has_regressed;
  if (sharers < kFewestSharers || share >= kShareForWholeRounds ||
      (is_suspect && state.rounds >= kScreeningRounds))
    return Seconds::zero();
  return share / kRoundsInShare;
}

Seconds long_round_limit(const PairingState& state, std::size_t sharers, const TimeBudget& budget) {
  constexpr Seconds kLongestRound{10};
  // A first round must leave time for the rounds that give an interval.
  constexpr double kShareOfFirstRound = 0.25;
  if (state.rounds > 0) return kLongestRound;
  return std::min(kLongestRound, kShareOfFirstRound * budget.total / static_cast<double>(sharers));
}

}  // namespace pawl::flows
