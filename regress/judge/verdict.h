// What the judge decides, and what reports and comments are made from.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/config/acceptances.h"
#include "core/config/config.h"
#include "core/error.h"
#include "core/results/run.h"

namespace pawl::judge {

enum class RowVerdict {
  regressed,
  improved,
  unchanged,
  inconclusive,
  added,
  missing,
  failed,
  flaky,
  broken_trunk
};
inline constexpr EnumWords<RowVerdict, 9> kRowVerdictWords{
    "verdict",
    {"regressed", "improved", "unchanged", "inconclusive", "new", "missing", "failed", "flaky",
     "broken_trunk"}};

enum class Outcome { passed, failed, undecided };
inline constexpr EnumWords<Outcome, 3> kOutcomeWords{"outcome", {"passed", "failed", "undecided"}};

// Why a row that the base had a value for proves nothing about the head.
enum class Gap {
  none,
  lost,      // The head has no value that can be compared with it.
  skipped,   // Only the head skipped the case.
  unlike,    // The two values are from different hardware or toolchains.
  unproven,  // Measuring ended while the row could still be worse by the proof margin.
};
inline constexpr EnumWords<Gap, 5> kGapWords{"gap", {"none", "lost", "skipped", "unlike", "unproven"}};

enum class Evidence { exact, paired, history, tolerance, same_code };
inline constexpr EnumWords<Evidence, 5> kEvidenceWords{
    "evidence", {"exact", "paired", "history", "tolerance", "same_code"}};

struct Interval {
  double low = 0;
  double high = 0;
};

// A metric that follows from others of its case. It is shown beside a row and not judged.
struct DerivedMetric {
  std::string unit;
  std::optional<double> base;
  std::optional<double> head;
};

struct FunctionChange {
  std::string name;
  std::string file;
  int line = 0;
  double base = 0;
  double head = 0;
};

// One box of a flame graph: the cost of a function under one stack of callers, as a share of the base's
// total.
struct Flame {
  std::string name;
  int depth = 0;  // The box stands on the nearest earlier box that is one level less deep.
  double base = 0;
  double head = 0;
};

// Which function a row's change came through.
struct Cause {
  std::string function;
  std::string file;
  int line = 0;
  bool is_edited =
      false;  // If no edited function carries the change, this is the one whose own cost moved most.
  // The callees that carry the change, each with its share of it.
  std::vector<std::pair<std::string, double>> callees;
  std::vector<std::string> findings;  // These plain sentences say what else was measured.
  std::vector<Flame> flames;          // A row that takes the cause of its family's other rows has no flames.

  [[nodiscard]] bool is_like(const Cause& other) const {
    return function == other.function && file == other.file;
  }
};

// One metric of one case on one hardware. Numbers are finite or absent, and in `unit`.
struct Row {
  CaseId id;
  std::string suite;
  std::string hardware;
  std::string metric;  // "status" where the row is about the whole case: it failed, or was skipped.
  std::string unit;
  Better better = Better::lower;
  std::optional<double> base;
  std::optional<double> head;
  std::optional<double> change;  // head / base - 1; absent if a side is, or the base alone is zero.
  std::optional<Interval> interval;
  std::optional<double> tolerance;  // A fraction; for a metric in dB, decibels.
  Evidence evidence = Evidence::tolerance;
  RowVerdict verdict = RowVerdict::unchanged;
  bool blocks = false;   // A row that regressed or failed and does not block is a warning.
  bool ignored = false;  // A rule says `action: ignore`: listed, but never a headline or a warning.
  // Explains the verdict where the numbers do not. The note is plain text that may quote users' text.
  std::string note;
  std::map<std::string, DerivedMetric> derived;
  // The smallest change, as a fraction, that this evidence could have told from noise.
  std::optional<double> detectable;
  std::vector<FunctionChange> functions;  // Where instructions moved, the largest move first.
  std::string accept_line;  // For a blocking regression: the line that accepts it, to add to the repository.
  // The series' values at its last measured commits on the baseline branch, oldest first.
  std::vector<double> recent;
  // The most, as a fraction, by which paired rounds allow the head to be worse.
  std::optional<double> at_most;
  Gap gap = Gap::none;
  std::optional<Cause> cause;

  // The judge sets the next fields for its own later steps, and a verdict file does not keep them.
  bool is_noisy = false;  // The row has two values of one environment, and its metric is not exact.
  bool is_resident_size = false;
  // Without a direction, `better` is only assumed, and the row cannot regress or improve.
  bool has_direction = true;
  bool passed_too = false;                   // The row is a failure of a case that also passed at the head.
  std::optional<double> declared_tolerance;  // The head's Metric::tolerance.

  // Whether both sides were measured, or looked at, together.
  [[nodiscard]] bool is_paired() const {
    return evidence == Evidence::paired || evidence == Evidence::same_code;
  }
  [[nodiscard]] SeriesId series() const { return {hardware, id, metric}; }
  // What the row knows of its metric, apart from values.
  [[nodiscard]] Metric kind() const { return {.unit = unit, .tolerance = declared_tolerance}; }
  [[nodiscard]] Policy policy(const std::vector<Rule>& rules) const {
    return policy_for(rules, id, metric, kind());
  }
};

struct SideName {
  std::string commit;  // Empty where a file names none, or there is no baseline.
  std::string label;   // A branch or a file name; may be empty.
};

// The geometric mean of head / base, minus 1, over a suite's cases that both sides have.
struct SuiteSummary {
  std::string suite;
  std::string hardware;
  std::string metric;
  std::size_t cases = 0;
  double change = 0;
};

// One reason why pawl could not tell. Its texts are plain sentences that may quote users' text.
struct Doubt {
  DoubtKind kind = DoubtKind::base;
  std::string cause;
  std::string remedy;
  std::string accept_line;  // The line of pawl-accepted.yml that accepts the doubt, or "".
};

struct Verdict {
  SideName base;
  SideName head;
  bool has_baseline = true;
  // What a reader must know before the rows: no baseline, a stand-in, another toolchain, a
  // loosened rule. Plain text that may quote users' text.
  std::vector<std::string> notes;
  std::vector<Row> rows;
  std::vector<SuiteSummary> summaries;
  std::vector<Doubt> doubts;
  // The change's own lines that accept a doubt. A shard hands them on, as its cases are counted after the
  // merge.
  std::map<DoubtKind, std::string> accepted_doubts;
  // A verdict file does not keep this address, so that a fork cannot choose where the comment links to.
  std::string dashboard_url;
  std::string repository_url;  // The file does not keep the repository's web page either.

  [[nodiscard]] Outcome outcome() const {
    if (std::ranges::any_of(rows, &Row::blocks)) return Outcome::failed;
    return doubts.empty() ? Outcome::passed : Outcome::undecided;
  }
  [[nodiscard]] bool passed() const { return outcome() == Outcome::passed; }
  [[nodiscard]] ExitStatus exit_status(OnUndecided on_undecided) const {
    if (outcome() == Outcome::failed) return ExitStatus::blocked;
    return doubts.empty() || on_undecided == OnUndecided::warn ? ExitStatus::passed : ExitStatus::undecided;
  }
};

}  // namespace pawl::judge
