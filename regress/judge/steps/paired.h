// Judging rows by paired rounds, and saying which rows need more of them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/config/tolerances.h"
#include "core/results/operator_times.h"
#include "regress/judge/stats/rounds.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// Why a row is measured again after its first readings.
enum class Scrutiny {
  none,
  repeat,   // An exact value blocks. One more round shows whether it is really exact.
  confirm,  // A value that is costly to measure, or has no ratio, looks worse. Rounds confirm it or clear it.
  prove,  // A noisy value is measured until it is known to be within the proof margin, or to have regressed.
};

// `row` is of a verdict on the first readings.
[[nodiscard]] Scrutiny scrutiny_of(const Row& row, const Policy& policy);

struct PairedSeries {
  std::vector<Round> rounds;  // The median calls of each round, in the unit of the series' row.
  // The mean calls of the rounds that were long enough to hold a cost that falls on one call in many.
  std::vector<Round> long_rounds;
  Scrutiny scrutiny = Scrutiny::prove;
  bool is_of_new_entry = false;  // The base does not list it, so it may block but leaves no doubt.
  std::string problem;           // Why its rounds stopped, if they failed.
  std::vector<OperatorTimes> base_operators;  // From the rounds that timed them on both sides.
  std::vector<OperatorTimes> head_operators;
};

// Every series that was meant to be paired, reached or not.
using Pairs = std::map<SeriesId, PairedSeries>;

// What the look has found out about a case, from the least.
enum class Likeness {
  unknown,
  same_code,           // Both sides run the same functions, as often. Their data may differ.
  same_code_and_data,  // So a small difference in time comes from where the linker put things.
  same_files,          // No file that the case's entry opens or runs differs.
};

using Likenesses = std::map<CaseId, Likeness>;

// Whether the row is slower, although its code and data are the same, by so little that it does not block.
[[nodiscard]] bool is_placement(const Row& row);

struct PairedRules {
  const std::vector<Rule>& rules;
  double proof_margin = kDefaultProofMargin;
  std::size_t rows = 1;  // So many series, in all jobs, share the budget of false alarms.
  const Likenesses* likenesses = nullptr;
};

// What more rounds would do for a row, from the least urgent.
enum class Need {
  nothing,
  precision,     // They would narrow an interval that already decides the outcome.
  decision,      // The row may yet block, or leave the verdict undecided.
  confirmation,  // The row looks worse, so it gets its rounds whatever the budget.
};

struct RowNeed {
  Need need = Need::nothing;
  bool wants_long_round = false;
};

// `row` is of a verdict on the first readings.
[[nodiscard]] RowNeed need_of(const Row& row, const PairedSeries& series, const PairedRules& rules);

// About how many rounds in all would decide the row. It is 0 if the row leaves no doubt.
[[nodiscard]] std::size_t rounds_to_decide(const Row& row, const PairedSeries& series,
                                           const PairedRules& rules);

[[nodiscard]] double paired_tolerance_of(const Row& row, const Policy& policy);

// Judges the rows that `pairs` has by their rounds and their likeness alone.
void apply_pairs(Verdict& verdict, const Pairs& pairs, const PairedRules& rules);

}  // namespace pawl::judge
