// Takes paired rounds until every row is decided, or the budget ends.
#pragma once

#include <random>
#include <vector>

#include "flows/compare/pairing.h"
#include "flows/compare/schedule.h"
#include "regress/judge/judge.h"
#include "runner/pair/pair.h"

namespace pawl::flows {

// The failures that the first readings have already shown, and that a round therefore does not report again.
struct KnownFailures {
  std::vector<CaseResult> base;
  std::vector<CaseResult> head;
};

// Fills `judging.pairs`, and adds the failures and doubts that the rounds bring up. `jobs` is the number of
// jobs that share the allowed rate of false alarms.
void take_rounds(const std::vector<Pairing>& pairings, KnownFailures known, const TimeBudget& budget,
                 std::size_t jobs, std::mt19937_64& random, judge::JudgeOptions& judging);

}  // namespace pawl::flows
