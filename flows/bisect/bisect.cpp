#include "flows/bisect/bisect.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/text/text.h"
#include "flows/bisect/search.h"
#include "regress/report/wording.h"

namespace pawl::flows {
namespace {

using Rows = std::vector<judge::Row>;

Rows sorted(const Rows& rows) {
  const judge::Verdict verdict{.rows = rows};
  Rows ordered;
  ordered.reserve(rows.size());
  for (const judge::Row* row : report::worst_first(verdict)) ordered.push_back(*row);
  return ordered;
}

Rows worth_narrowing(const Rows& rows, const Rows& asked) {
  Rows bad;
  // A single reading of a noisy value, such as resident memory, is no ground for a search.
  std::ranges::copy_if(rows, std::back_inserter(bad), [&](const judge::Row& row) {
    return (row.verdict == judge::RowVerdict::regressed || row.verdict == judge::RowVerdict::failed) &&
           (!asked.empty() || row.blocks || (!row.ignored && row.evidence != judge::Evidence::tolerance));
  });
  // Counting is quicker and surer than timing, where the count explains the time.
  Rows kept;
  std::ranges::copy_if(bad, std::back_inserter(kept), [&](const judge::Row& row) {
    return row.evidence != judge::Evidence::paired || std::ranges::none_of(bad, [&](const judge::Row& count) {
             return count.id == row.id && count.metric == "instructions" &&
                    2 * worsening(count).value_or(0) >= worsening(row).value_or(0);
           });
  });
  return kept;
}

// If noise stopped one series' search at a range that holds another series' culprit, the range becomes a
// note.
void drop_vague_ranges(Bisection& bisection) {
  std::vector<std::string> found;
  for (const Culprit& culprit : bisection.culprits) {
    if (culprit.kind == BisectOutcome::found) found.push_back(culprit.commits.front().commit);
  }
  std::erase_if(bisection.culprits, [&](const Culprit& culprit) {
    const bool is_vague = culprit.kind == BisectOutcome::inconclusive &&
                          std::ranges::any_of(culprit.commits, [&](const NamedCommit& one) {
                            return contains(found, one.commit);
                          });
    if (is_vague) {
      bisection.notes.push_back(fmt::format("For {} series, the noise allowed no more than the range {}..{}.",
                                            culprit.rows.size(), short_commit(culprit.parent),
                                            short_commit(culprit.commits.back().commit)));
    }
    return is_vague;
  });
}

void conclude(const Repository& repository, Bisection& bisection) {
  drop_vague_ranges(bisection);
  std::vector<Culprit>& culprits = bisection.culprits;
  for (Culprit& culprit : culprits) culprit.rows = sorted(culprit.rows);
  std::ranges::stable_sort(culprits, [&](const Culprit& a, const Culprit& b) {
    return repository.commits_between(bisection.good, a.commits.back().commit) <
           repository.commits_between(bisection.good, b.commits.back().commit);
  });
  bisection.outcome = culprits.size() == 1 ? culprits.front().kind : BisectOutcome::several;
  if (culprits.size() != 1) return;
  double share = 0;
  for (const judge::Row& row : culprits.front().rows) share = std::max(share, share_of(row, bisection.rows));
  if (share < 0.5 && bisection.outcome == BisectOutcome::found) {
    bisection.outcome = BisectOutcome::several;
    bisection.notes.emplace_back("This step is less than half of the change; the rest is in smaller ones.");
  }
  if (share > 2) bisection.notes.emplace_back("Other commits in the range win most of this step back.");
}

}  // namespace

std::optional<std::string> Bisection::commit() const {
  if (outcome != BisectOutcome::found) return std::nullopt;
  return culprits.front().commits.front().commit;
}

Bisection bisect(const Project& project, const BisectRequest& request) {
  require_history_to_measure(project);
  const Repository& repository = *project.repository;
  Bisection bisection;
  std::tie(bisection.good, bisection.bad) = ends_of_range(repository, request.good, request.bad);

  Rows asked;
  asked.reserve(request.series.size());
  for (const SeriesId& series : request.series) asked.push_back({.id = series.id, .metric = series.metric});
  ComparisonCache cache(project, request, bisection.good, bisection.bad);
  cache.focus_on(asked);
  const judge::Verdict ends = cache.compare(bisection.good, bisection.bad, asked).value_or(judge::Verdict{});
  bisection.notes = ends.notes;
  if (project.config_at(bisection.good).value_or(project.config).build !=
      project.config_at(bisection.bad).value_or(project.config).build)
    bisection.notes.emplace_back(
        "'build' differs between the ends, and what that edit costs is not measured.");
  bisection.rows = sorted(worth_narrowing(ends.rows, asked));
  if (bisection.rows.empty()) {
    bisection.rows = sorted(ends.rows);
  } else {
    cache.focus_on(bisection.rows);
    find_culprits(repository, cache, bisection);
    conclude(repository, bisection);
  }
  cache.forget_comparisons();

  const auto has_both_sides = [](const judge::Row& row) {
    return (row.base && row.head) || row.verdict == judge::RowVerdict::broken_trunk;
  };
  if (bisection.culprits.empty() && std::ranges::none_of(ends.rows, has_both_sides)) {
    throw InputError(fmt::format(
        "no selected case has a value at both {} and {}; check the selection with `pawl list`, or start from "
        "a commit that has the benchmark",
        short_commit(bisection.good), short_commit(bisection.bad)));
  }
  std::vector<std::string> unbuilt = cache.unbuilt();
  std::transform(unbuilt.begin(), unbuilt.end(), unbuilt.begin(), short_commit);
  if (!unbuilt.empty())
    bisection.notes.push_back(fmt::format("Skipped, as the build failed: {}.", join(unbuilt, ", ")));
  return bisection;
}

}  // namespace pawl::flows
