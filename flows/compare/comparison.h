// Compares two built sides. `ci`, `ab`, `bisect`, `backfill` and the nightly all use this one comparison.
#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "flows/compare/base_side.h"
#include "regress/judge/judge.h"

namespace pawl::flows {

// The judge's input, with the notes that go above the verdict's rows.
struct Comparison {
  std::vector<Run> base;  // Each side has a run for each hardware. `base` is empty if it is unfit to compare.
  std::vector<Run> head;
  judge::JudgeOptions judging;
  std::vector<std::string> notes;

  [[nodiscard]] judge::Verdict verdict() const;
};

// Which confirmed rows get a cause.
enum class Explained { none, regressions, changes };

struct CompareRequest {
  MeasureOptions measuring;
  judge::JudgeOptions judging;
  // Chooses the rows to measure again. If unset, every row is wanted.
  std::function<bool(const judge::Row&)> wanted;
  // Tells whether the base's own job had the failure too, so that the change is a repair. It may be unset.
  std::function<bool(const CaseResult&)> failed_in_own_job;
  Explained explained = Explained::regressions;
};

// Checks that the sides share no code, tries failures again, and takes paired rounds of the rows that are in
// doubt. A case that passes on a retry has its failure replaced in the side's run.
[[nodiscard]] Comparison compare_sides(const Project& project, BaseSide& base, BuiltSide& head,
                                       const CompareRequest& request);

// Compares the head with `stored`, the runs that stand for a base which is not built. There may be none.
[[nodiscard]] Comparison compare_with_stored(const Project& project, std::vector<Run> stored, BuiltSide& head,
                                             const CompareRequest& request);

// Returns the failed result that stands for a commit which cannot be built or listed.
[[nodiscard]] CaseResult build_failure(const std::string& reason);
[[nodiscard]] bool is_build_failure(const CaseResult& result);

[[nodiscard]] std::mt19937_64 random_for(const MeasureOptions& options);

}  // namespace pawl::flows
