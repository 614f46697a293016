#include "flows/bisect/search.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <span>

#include "core/io/log.h"
#include "core/text/text.h"

namespace pawl::flows {
namespace {

using Rows = std::vector<judge::Row>;
using Line = std::span<const std::string>;

// A smaller part of the change is not followed, which bounds the search where every commit adds a little.
constexpr double kLeastShare = 0.2;
// A larger part is followed even within the tolerance, which the whole may only just exceed.
constexpr double kMostOfIt = 2.0 / 3;

bool is_clearly_worse(const judge::Row& row) {
  return row.interval && (row.better == Better::lower ? row.interval->low > 0 : row.interval->high < 0);
}

// What a comparison says of one target.
struct TargetResult {
  bool is_measured = false;
  std::optional<judge::Row> row;
  bool has_change = false;
};

// Picks the commit that is furthest from the ends and from the commits that could not be measured.
std::optional<std::size_t> next_probe(Line line, const std::vector<std::string>& skipped) {
  std::optional<std::size_t> probe;
  std::size_t widest = 1;
  for (std::size_t from = 0, to = 1; to < line.size(); ++to) {
    if (to + 1 < line.size() && !contains(skipped, line[to])) continue;
    if (to - from > widest) {
      widest = to - from;
      probe = from + widest / 2;
    }
    from = to;
  }
  return probe;
}

// Returns the commits from `older` to `newer`, each a parent of the next. First parents are preferred.
std::vector<std::string> line_between(const Repository& repository, const std::string& older,
                                      const std::string& newer) {
  const auto descends = [&](const std::string& commit) {
    return repository.merge_base(commit, {older}) == older;
  };
  std::vector<std::string> line;
  for (std::string tip = newer; line.empty() || line.back() != older;) {
    const std::vector<std::string> mainline = repository.mainline(tip);
    line.insert(line.end(), mainline.begin(),
                std::partition_point(mainline.begin() + 1, mainline.end(), descends));
    for (const std::string& parent : repository.parents(line.back())) {
      if (descends(parent)) tip = parent;
    }
    if (tip == mainline.front() && line.back() != older) {
      throw EnvironmentError(fmt::format("git has no way from {} back to {}; run `git fetch --unshallow`",
                                         short_commit(newer), short_commit(older)));
    }
  }
  std::reverse(line.begin(), line.end());
  return line;
}

class Search {
 public:
  Search(const Repository& repository, ComparisonCache& cache, Bisection& bisection)
      : repository_(repository), cache_(cache), bisection_(bisection) {}

  // `rows` compare the line's two ends.
  void narrow(Line line, const Rows& rows, std::vector<std::string> skipped) {
    if (rows.empty()) return;
    if (line.size() == 2) return enter_merge_or_blame(line, rows);
    const std::optional<std::size_t> probe = next_probe(line, skipped);
    if (!probe) return blame(line, rows, BisectOutcome::candidates);
    const std::string& middle = line[*probe];
    inform(fmt::format("{} left; trying {}", count_of(line.size() - 1, "commit"), short_commit(middle)));
    cache_.keep_only({line.front(), line.back()});
    const Halves halves = divide(line, middle, rows);
    blame(line, halves.spread, BisectOutcome::several);
    blame(line, halves.unclear, BisectOutcome::inconclusive);
    narrow(line.first(*probe + 1), halves.earlier, skipped);
    narrow(line.subspan(*probe), halves.later, skipped);
    skipped.push_back(middle);
    narrow(line, halves.unmeasured, skipped);
  }

 private:
  struct Halves {
    Rows earlier;
    Rows later;
    Rows spread;   // Each half has a little of the change.
    Rows unclear;  // Neither half could be shown to have the change.
    Rows unmeasured;
  };

  [[nodiscard]] TargetResult find(const std::optional<judge::Verdict>& verdict,
                                  const judge::Row& target) const {
    if (!verdict) return {};
    // A command that works has no row of its own, so no row means no failure.
    const bool seeks_failure = target.verdict == judge::RowVerdict::failed;
    TargetResult result{.is_measured = seeks_failure};
    for (const judge::Row& row : verdict->rows) {
      if (!concerns(row, target)) continue;
      if (seeks_failure) {
        if (row.verdict == judge::RowVerdict::failed)
          return {.is_measured = true, .row = row, .has_change = true};
        if (row.verdict == judge::RowVerdict::missing) result.is_measured = false;
      } else if (row.metric == target.metric && row.verdict != judge::RowVerdict::failed && row.base &&
                 row.head) {
        const double share = share_of(row, bisection_.rows);
        const bool has_change = row.verdict == judge::RowVerdict::regressed
                                    ? share >= kLeastShare
                                    : is_clearly_worse(row) && share >= kMostOfIt;
        return {.is_measured = true, .row = row, .has_change = has_change};
      }
    }
    return result;
  }

  Halves divide(Line line, const std::string& middle, const Rows& rows) {
    Halves halves;
    const std::optional<judge::Verdict> first = cache_.compare(line.front(), middle, rows);
    Rows open;
    for (const judge::Row& row : rows) {
      const TargetResult earlier = find(first, row);
      if (earlier.has_change) halves.earlier.push_back(*earlier.row);
      if (!earlier.is_measured) {
        halves.unmeasured.push_back(row);
      } else if (!earlier.has_change ||
                 share_of(row, bisection_.rows) - share_of(*earlier.row, bisection_.rows) >= kLeastShare) {
        open.push_back(row);
      }
    }
    if (open.empty()) return halves;
    const std::optional<judge::Verdict> second = cache_.compare(middle, line.back(), open);
    for (const judge::Row& row : open) {
      const TargetResult earlier = find(first, row);
      const TargetResult later = find(second, row);
      if (later.has_change) halves.later.push_back(*later.row);
      if (earlier.has_change || later.has_change) continue;
      const bool is_spread =
          earlier.row && later.row && is_clearly_worse(*earlier.row) && is_clearly_worse(*later.row);
      (is_spread ? halves.spread : halves.unclear).push_back(row);
    }
    return halves;
  }

  // A change that the merged branch does not have by itself is the merge's own.
  void enter_merge_or_blame(Line step, Rows rows) {
    for (const std::string& tip : repository_.parents(step.back())) {
      if (tip == step.front() || rows.empty()) continue;
      const std::optional<std::string> fork = repository_.merge_base(step.front(), {tip});
      if (!fork || *fork == tip) continue;
      inform(fmt::format("{} is a merge; trying what it brought in", short_commit(step.back())));
      cache_.keep_only({*fork, tip});
      const std::optional<judge::Verdict> verdict = cache_.compare(*fork, tip, rows);
      Rows in_branch;
      std::erase_if(rows, [&](const judge::Row& row) {
        const TargetResult result = find(verdict, row);
        if (result.has_change) in_branch.push_back(*result.row);
        return result.has_change;
      });
      if (in_branch.empty()) continue;
      add_once(bisection_.notes, fmt::format("It came in with the merge {}.", short_commit(step.back())));
      narrow(line_between(repository_, *fork, tip), in_branch, {});
    }
    blame(step, rows, BisectOutcome::found);
  }

  void blame(Line line, const Rows& rows, BisectOutcome kind) {
    if (rows.empty()) return;
    for (Culprit& known : bisection_.culprits) {
      if (known.parent != line.front() || known.commits.back().commit != line.back()) continue;
      known.rows.insert(known.rows.end(), rows.begin(), rows.end());
      return;
    }
    Culprit culprit{.parent = line.front(), .rows = rows, .kind = kind};
    for (const std::string& commit : line.subspan(1))
      culprit.commits.push_back({commit, repository_.subject(commit)});
    bisection_.culprits.push_back(std::move(culprit));
  }

  const Repository& repository_;
  ComparisonCache& cache_;
  Bisection& bisection_;
};

}  // namespace

std::optional<double> worsening(const judge::Row& row) {
  if (!row.change || row.base.value_or(0) <= 0 || *row.change <= -1) return std::nullopt;
  return std::log1p(*row.change) * (row.better == Better::lower ? 1 : -1);
}

double share_of(const judge::Row& row, const std::vector<judge::Row>& whole) {
  for (const judge::Row& total : whole) {
    if (total.id != row.id || total.metric != row.metric) continue;
    const std::optional<double> part = worsening(row);
    const double all = worsening(total).value_or(0);
    if (part && all > 0) return *part / all;
  }
  return row.verdict == judge::RowVerdict::regressed || row.verdict == judge::RowVerdict::failed ? 1 : 0;
}

void find_culprits(const Repository& repository, ComparisonCache& cache, Bisection& bisection) {
  Search(repository, cache, bisection)
      .narrow(line_between(repository, bisection.good, bisection.bad), bisection.rows, {});
}

}  // namespace pawl::flows
