#include "flows/compare/rounds.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/io/log.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "flows/compare/retries.h"
#include "regress/judge/metrics.h"
#include "runner/measure/progress.h"

namespace pawl::flows {
namespace {

// A row is given up after this many consecutive rounds that gave it no value.
constexpr int kMostMisses = 8;
// A hang costs its whole time limit, so it counts as this many misses, and a good round does not cancel it.
constexpr int kMissesOfHang = 4;

// A harness usually has many cases, so its long rounds are shorter than those of an SDK's worker.
constexpr Seconds kLongRoundOfHarness{0.5};
constexpr Seconds kLongRoundOfSameCode{0.1};

class RoundTaker {
 public:
  RoundTaker(const std::vector<Pairing>& pairings, KnownFailures known, const TimeBudget& budget,
             std::size_t jobs, judge::JudgeOptions& judging)
      : pairings_(pairings),
        known_(std::move(known)),
        budget_(budget),
        judging_(judging),
        rules_{judging.rules, judging.proof_margin, 1, &judging.likenesses},
        open_pairings_(pairings.size()) {
    for (std::size_t index = 0; index < pairings.size(); ++index) {
      for (const judge::Row& row : pairings[index].rows) {
        judge::PairedSeries& series = judging.pairs[row.series()];
        series.scrutiny = judge::scrutiny_of(row, row.policy(judging.rules));
        open_pairings_[index].rows.push_back({&row, &series});
      }
      states_.push_back({.rows = pairings[index].rows.size(),
                         .round_time = pairings[index].round_time,
                         .is_of_harness = pairings[index].is_of_harness});
    }
    rules_.rows = judging.pairs.size() * jobs;
    for (std::size_t index = 0; index < pairings.size(); ++index) review(index);
  }

  void run(std::mt19937_64& random) {
    const std::size_t open = std::ranges::count_if(
        states_, [](const PairingState& state) { return state.need != judge::Need::nothing; });
    if (open == 0) return;
    inform(fmt::format("pairing {} within a budget of {}", count_of(open, "benchmark"),
                       format_duration(budget_.total)));
    runner::Progress progress(open);
    const auto report = [&](std::size_t index) {
      progress.begin(pairings_[index].label);
      progress.end(summary_of(index), !problem_of(index).empty());
    };
    while (const std::optional<std::size_t> index = next_pairing()) {
      progress.begin(pairings_[*index].label);
      take_round(*index, random);
      if (states_[*index].need == judge::Need::nothing) report(*index);
    }
    for (std::size_t index = 0; index < pairings_.size(); ++index) {
      if (states_[index].need != judge::Need::nothing) report(index);
      if (const std::string problem = problem_of(index); !problem.empty()) {
        judging_.doubts.push_back(
            {DoubtKind::base, fmt::format("The rounds of {} stopped: {}.", pairings_[index].label, problem),
             "Make it give its results on every run."});
      }
    }
    judging_.budget.given = budget_.total;
    judging_.budget.needed = std::max(judging_.budget.needed, budget_needed());
  }

 private:
  struct OpenRow {
    const judge::Row* row = nullptr;
    judge::PairedSeries* series = nullptr;
    judge::Need need = judge::Need::precision;
    int misses = 0;
  };

  struct OpenPairing {
    std::vector<OpenRow> rows;
    bool wants_long_round = false;
    int misses_of_hangs = 0;
    bool is_steady = false;
    Seconds review_time{};
    Seconds unreviewed{};  // The rounds since the last review took this long.
  };

  std::optional<std::size_t> next_pairing() {
    for (std::size_t index = 0; index < pairings_.size(); ++index) {
      const std::function<bool()>& must_start = pairings_[index].must_start_worker;
      states_[index].start_time = must_start && must_start() ? longest_start_ : Seconds::zero();
    }
    return next_to_pair(states_, budget_);
  }

  // Starts the open rows again with a steady allocator, if one falls into modes. That could hide the cost of
  // allocating, so it waits for the rows that look worse, and is never done for a size.
  void steady_allocator_if_needed(std::size_t index) {
    OpenPairing& current = open_pairings_[index];
    if (current.is_steady || !pairings_[index].take_steady_round) return;
    bool has_modes = false;
    for (const OpenRow& open : current.rows) {
      if (!open.series->problem.empty()) return;
      if (open.need == judge::Need::nothing) continue;
      const bool is_of_modes = judge::falls_into_modes(*open.row, *open.series);
      if (!judge::is_timing(open.row->metric, {open.row->unit}) ||
          (open.need == judge::Need::confirmation && !is_of_modes))
        return;
      has_modes = has_modes || is_of_modes;
    }
    if (!has_modes) return;
    current.is_steady = true;
    std::erase_if(current.rows, [](const OpenRow& open) { return open.need == judge::Need::nothing; });
    for (const OpenRow& open : current.rows) {
      *open.series = {.scrutiny = open.series->scrutiny,
                      .is_of_new_entry = open.series->is_of_new_entry,
                      .has_steady_allocator = true};
    }
    states_[index].spent = Seconds::zero();
    states_[index].rounds = 0;
    review(index);
  }

  void review(std::size_t index) {
    OpenPairing& current = open_pairings_[index];
    current.wants_long_round = false;
    states_[index].need = judge::Need::nothing;
    states_[index].leans_worse = states_[index].has_regressed = states_[index].is_unproven = false;
    for (OpenRow& open : current.rows) {
      const judge::RowNeed wanted = judge::need_of(*open.row, *open.series, rules_);
      open.need = wanted.need;
      current.wants_long_round = current.wants_long_round || wanted.wants_long_round;
      states_[index].need = std::max(states_[index].need, wanted.need);
      states_[index].leans_worse |= wanted.leans_worse;
      states_[index].has_regressed |= wanted.has_regressed;
      states_[index].is_unproven |= wanted.is_unproven;
    }
  }

  void take_round(std::size_t index, std::mt19937_64& random) {
    OpenPairing& current = open_pairings_[index];
    std::set<CaseId> open_cases;
    for (const OpenRow& open : current.rows) {
      if (open.need != judge::Need::nothing) open_cases.insert(open.row->id);
    }
    Seconds long_round = current.wants_long_round ? long_round_limit(states_[index], states_.size(), budget_)
                                                  : Seconds::zero();
    const Pairing& pairing = pairings_[index];
    if (judging_.likenesses.contains(*open_cases.begin()) &&
        (pairing.is_of_harness || pairing.must_start_worker))
      long_round = std::min(long_round, kLongRoundOfSameCode);
    if (pairing.is_of_harness) long_round = std::min(long_round, kLongRoundOfHarness);
    const Stopwatch watch;
    const runner::RoundResult round = (current.is_steady ? pairing.take_steady_round : pairing.take_round)(
        random, {{open_cases.begin(), open_cases.end()},
                 long_round,
                 brief_round_length(states_[index], states_.size(), budget_)});
    // A worker that forks takes seconds to start, and a case's own time must limit how many it asks for.
    const Seconds shared_time = pairing.must_start_worker ? Seconds::zero() : round.shared_time;
    book_round(states_[index], watch.elapsed() - shared_time, states_.size(), budget_);
    states_[index].charged += shared_time;
    longest_start_ = std::max(longest_start_, round.shared_time);

    const std::string failure = note_failures(index, round);
    for (OpenRow& open : current.rows) {
      if (add_round(round, open)) {
        open.misses = 0;
      } else if (open.need != judge::Need::nothing &&
                 ++open.misses + current.misses_of_hangs >= kMostMisses) {
        open.series->problem = failure.empty() ? "a side no longer reports " + open.row->metric : failure;
      }
    }
    review_if_due(index, watch.elapsed());
  }

  // A review reads every round of every row, so after each round it would outlast the rounds of a quick
  // command with many cases. The intervals hold whenever they are read, so a late review costs only a few
  // more rounds.
  void review_if_due(std::size_t index, Seconds round_time) {
    constexpr std::size_t kRoundsAlwaysReviewed = 30;
    constexpr double kMostShareOfReviews = 0.03;
    OpenPairing& current = open_pairings_[index];
    current.unreviewed += round_time;
    if (states_[index].rounds > kRoundsAlwaysReviewed &&
        current.review_time > kMostShareOfReviews * current.unreviewed)
      return;
    const Stopwatch watch;
    review(index);
    steady_allocator_if_needed(index);
    current.review_time = watch.elapsed();
    current.unreviewed = Seconds::zero();
  }

  // Returns whether the round had a value for the row.
  static bool add_round(const runner::RoundResult& result, const OpenRow& open) {
    const auto found = result.samples.find({open.row->id, open.row->metric});
    if (found == result.samples.end() || found->second.base.empty()) return false;
    const runner::PairedSamples& samples = found->second;
    const std::optional<double> factor = conversion_factor(samples.unit, open.row->unit);
    if (!factor) return false;
    const auto in_rows_unit = [&](const judge::Round& round) {
      return judge::Round{round.base * *factor, round.head * *factor, round.log_ratio};
    };
    judge::PairedSeries& series = *open.series;
    series.rounds.push_back(in_rows_unit(judge::summarise_round(samples.base, samples.head)));
    series.rounds.back().is_mean = samples.are_means;
    std::size_t start = 0;
    for (const std::size_t end : samples.fork_ends) {
      const auto part_of = [&](const std::vector<double>& all) {
        return std::vector(all.begin() + start, all.begin() + end);
      };
      series.forks.push_back(
          in_rows_unit(judge::summarise_round(part_of(samples.base), part_of(samples.head))));
      start = end;
    }
    if (samples.means)
      series.long_rounds.push_back(
          in_rows_unit(judge::summarise_round({samples.means->first}, {samples.means->second})));
    if (!samples.base_operators.empty() && !samples.head_operators.empty()) {
      series.base_operators.push_back(samples.base_operators);
      series.head_operators.push_back(samples.head_operators);
    }
    return true;
  }

  // Blames or excuses the round's failures. Returns a clause that describes the last one that concerns the
  // pairing's rows.
  std::string note_failures(std::size_t index, const runner::RoundResult& round) {
    OpenPairing& current = open_pairings_[index];
    const auto concerns = [&](const CaseResult& failure) {
      return is_command_failure(failure) || std::ranges::any_of(current.rows, [&](const OpenRow& open) {
               return open.row->id == failure.id;
             });
    };
    std::string last;
    for (const auto& [side, failures] :
         {std::pair{"base", &round.base_failures}, std::pair{"head", &round.head_failures}}) {
      for (const CaseResult& failure : *failures) {
        if (!concerns(failure)) continue;
        last = fmt::format("at the {}, {}", side, failure.reason);
        if (failure.status == Status::timeout) current.misses_of_hangs += kMissesOfHang;
        if (!is_failure(failure.status)) continue;
        if (failures == &round.head_failures) {
          blame(index, failure);
        } else if (!has_same_failure(known_.base, failure)) {
          excuse(failure);
        }
      }
    }
    return last;
  }

  void blame(std::size_t index, const CaseResult& failure) {
    const Pairing& pairing = pairings_[index];
    if (has_same_failure(known_.head, failure) ||
        expected_of(judging_.expectations, failure.id, pairing.rows.front().hardware).allows(failure.status))
      return;
    known_.head.push_back(failure);
    warn(fmt::format("{} failed in a round at the head: {}", failure.id.label(), failure.reason));
    judging_.intermittent.push_back(
        {failure, has_same_failure(known_.base, failure) ||
                      base_fails_too(pairing.base, failure, states_[index].rounds + 1, budget_.per_case)});
  }

  // A failure of the base excuses the same failure at the head, even if the head's came first.
  void excuse(const CaseResult& failure) {
    known_.base.push_back(failure);
    for (judge::IntermittentFailure& heads : judging_.intermittent)
      heads.is_at_base_too = heads.is_at_base_too || has_same_failure({failure}, heads.result);
  }

  [[nodiscard]] std::string problem_of(std::size_t index) const {
    for (const OpenRow& open : open_pairings_[index].rows) {
      if (!open.series->problem.empty()) return open.series->problem;
    }
    return {};
  }

  [[nodiscard]] std::string summary_of(std::size_t index) const {
    const PairingState& state = states_[index];
    if (std::string problem = problem_of(index); !problem.empty()) return problem;
    if (state.rounds == 0) return "not reached";
    const std::string effort =
        fmt::format("{} in {}", count_of(state.rounds, "round"), format_duration(state.spent));
    const std::vector<OpenRow>& rows = open_pairings_[index].rows;
    return rows.size() > 1
               ? effort
               : fmt::format("{}, {}",
                             format_change(judge::estimate_change(rows.front().series->rounds, 1).change),
                             effort);
  }

  // Estimates the budget that would decide every row. Returns zero if more time would decide nothing.
  [[nodiscard]] Seconds budget_needed() const {
    Seconds total{};
    bool is_short = false;
    for (std::size_t index = 0; index < open_pairings_.size(); ++index) {
      std::size_t rounds = 0;
      for (const OpenRow& open : open_pairings_[index].rows)
        rounds = std::max(rounds, judge::rounds_to_decide(*open.row, *open.series, rules_));
      is_short = is_short || rounds > 0;
      total += std::max(states_[index].spent, states_[index].round_time * static_cast<double>(rounds));
    }
    return is_short ? total : Seconds::zero();
  }

  const std::vector<Pairing>& pairings_;
  KnownFailures known_;
  const TimeBudget& budget_;
  judge::JudgeOptions& judging_;
  judge::PairedRules rules_;
  std::vector<OpenPairing> open_pairings_;  // This list and `states_` have an item for each pairing.
  std::vector<PairingState> states_;
  Seconds longest_start_{};
};

}  // namespace

void take_rounds(const std::vector<Pairing>& pairings, KnownFailures known, const TimeBudget& budget,
                 std::size_t jobs, std::mt19937_64& random, judge::JudgeOptions& judging) {
  RoundTaker(pairings, std::move(known), budget, jobs, judging).run(random);
}

}  // namespace pawl::flows
