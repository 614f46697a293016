// Judges rows by their paired rounds, and says which rows need more rounds.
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

// `row` comes from the verdict on the first readings.
[[nodiscard]] Scrutiny scrutiny_of(const Row& row, const Policy& policy);

struct PairedSeries {
  std::vector<Round> rounds;  // Each round's median call, in the unit of the series' row.
  // The mean call of each round that was long enough to show a cost which falls on one call in many.
  std::vector<Round> long_rounds;
  Scrutiny scrutiny = Scrutiny::prove;
  // The base's pawl.yml lacks the entry, so the row may block but leaves no doubt.
  bool is_of_new_entry = false;
  std::string problem;                        // Why the rounds stopped, if they failed.
  std::vector<OperatorTimes> base_operators;  // Only rounds that timed operators on both sides count.
  std::vector<OperatorTimes> head_operators;
  std::vector<Round> forks;  // The parts of the rounds, each from one fork of the prepared case on each side.
  bool has_steady_allocator = false;
};

// Holds every series that was meant to be paired, even one that got no round.
using Pairs = std::map<SeriesId, PairedSeries>;

// What the look has found out about a case, from the weakest finding to the strongest.
enum class Likeness {
  unknown,
  same_code,           // Both sides run the same functions equally often. Their data may differ.
  same_code_and_data,  // The data is the same too, so a small change in time comes from code placement.
  same_files,          // No file that the case's entry opens or runs differs.
};

using Likenesses = std::map<CaseId, Likeness>;

// Whether the row is a little slower although its code and data are the same. Such a row does not block.
[[nodiscard]] bool is_placement(const Row& row);

struct PairedRules {
  const std::vector<Rule>& rules;
  double proof_margin = kDefaultProofMargin;
  std::size_t rows = 1;  // How many series, in all jobs, share the allowed rate of false alarms.
  const Likenesses* likenesses = nullptr;
};

// What more rounds would do for a row, from the least urgent to the most.
enum class Need {
  nothing,
  precision,     // Rounds would narrow an interval that already decides the outcome.
  decision,      // The row may yet block, or leave the verdict undecided.
  confirmation,  // The row looks worse, so it gets its rounds whatever the budget.
};

struct RowNeed {
  Need need = Need::nothing;
  bool wants_long_round = false;
  bool leans_worse = false;  // The row is nearer its tolerance than zero, so noise may hide a regression.
  bool has_regressed = false;
  bool is_unproven = false;  // The row may still be worse by the proof margin.
};

// `row` comes from the verdict on the first readings.
[[nodiscard]] RowNeed need_of(const Row& row, const PairedSeries& series, const PairedRules& rules);

// Estimates how many rounds in all would decide the row. Returns 0 if the row leaves no doubt.
[[nodiscard]] std::size_t rounds_to_decide(const Row& row, const PairedSeries& series,
                                           const PairedRules& rules);

// Whether the row's processes are either fast or slow, by chance, as glibc's allocator can make them.
[[nodiscard]] bool falls_into_modes(const Row& row, const PairedSeries& series);

[[nodiscard]] double paired_tolerance_of(const Row& row, const Policy& policy);

// Judges each row that `pairs` has by its rounds and its likeness, and no longer by its first readings.
void apply_pairs(Verdict& verdict, const Pairs& pairs, const PairedRules& rules);

}  // namespace pawl::judge
