// Narrowing a regression, or the start of a failure, to its commit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/text/output_format.h"
#include "flows/project/measure.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

enum class BisectOutcome {
  found,           // One commit has the change.
  several,         // The change is spread over several commits.
  candidates,      // The change is in one of several commits that cannot be measured.
  inconclusive,    // The ends differ, but no step could be confirmed.
  not_reproduced,  // The ends do not differ here.
};
inline constexpr EnumWords<BisectOutcome, 5> kBisectOutcomeWords{
    "outcome", {"found", "several", "candidates", "inconclusive", "not_reproduced"}};

struct NamedCommit {
  std::string commit;
  std::string subject;
};

// A step that was confirmed by comparing its two sides directly.
struct Culprit {
  std::string parent;                         // The last commit without the change.
  std::vector<NamedCommit> commits;           // The commits that may have the change, oldest first.
  std::vector<judge::Row> rows;               // What regressed or began to fail there, the worst first.
  BisectOutcome kind = BisectOutcome::found;  // Why the search ended here.
};

struct Bisection {
  BisectOutcome outcome = BisectOutcome::not_reproduced;
  std::string good;
  std::string bad;
  std::vector<judge::Row> rows;   // The rows that regressed between the ends, or all rows if none did.
  std::vector<Culprit> culprits;  // Oldest first.
  std::vector<std::string> notes;

  // Returns the culprit's full hash, if the outcome is `found`.
  [[nodiscard]] std::optional<std::string> commit() const;
};

struct BisectRequest {
  std::string good;  // Both ends may be any git revision.
  std::string bad;
  // An alert's series are measured on this machine, whatever their hardware. With no series, the bisection
  // follows whatever regressed among the cases that `measuring` selects.
  std::vector<SeriesId> series;
  MeasureOptions measuring;
  bool restart = false;  // Forget what an interrupted bisection measured.
};

// The project's pawl.yml and suites drive every commit. Nothing is stored, so close the store first.
// Throws InputError if `good` does not come before `bad` or the two share no selected case, EnvironmentError
// if either does not build, and Interrupted.
[[nodiscard]] Bisection bisect(const Project& project, const BisectRequest& request);

// The summary is one sentence of plain text, which may quote commits' subjects.
[[nodiscard]] std::string bisection_summary(const Bisection& bisection);
[[nodiscard]] std::string render_bisection(const Bisection& bisection, Format format);

}  // namespace pawl::flows
