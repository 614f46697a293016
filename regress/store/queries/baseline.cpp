#include "regress/store/queries/baseline.h"

#include <algorithm>
#include <set>

#include "regress/store/queries/baseline_candidates.h"
#include "regress/store/queries/identity.h"
#include "regress/store/queries/loading.h"

namespace pawl::store {
namespace {

std::vector<int> next_batch(BaselineCandidates& candidates) {
  constexpr std::size_t kBatchRuns = 16;
  std::vector<int> batch;
  while (batch.size() < kBatchRuns) {
    const std::vector<int> runs = candidates.next_commit();
    if (runs.empty()) break;
    batch.insert(batch.end(), runs.begin(), runs.end());
  }
  return batch;
}

// The first and last run, in order of recording, in which a series has a value that may be a baseline.
struct RunSpan {
  int first = 0;
  int last = 0;
  int wanted = 0;  // Stored series that a hardware alias joins share this number.
};
using OpenSeries = std::map<int, RunSpan>;

// Finds the wanted series that have no valid value in `runs`, but have one in some other run.
OpenSeries open_series(Transaction& transaction, const BaselineQuery& query,
                       const std::vector<std::string>& hardware_keys, const std::vector<Run>& runs) {
  std::set<std::pair<CaseId, std::string>> settled;
  for (const Run& run : runs) {
    for (const CaseResult& result : run.results) {
      for (const auto& [name, metric] : result.metrics) {
        if (result.status == Status::ok && is_valid(name, metric)) settled.emplace(result.id, name);
      }
    }
  }
  ArrayParameter digests(SqlType::uuid);
  for (const SeriesKey& key : query.wanted) {
    if (settled.contains({key.id, key.metric})) continue;
    for (const std::string& hardware : hardware_keys)
      digests.add(series_digest(case_digest(query.project, key.id), hardware, key.metric));
  }
  // With "=" for BETWEEN, the index on runs would give the same order, and the planner might scan it all.
  constexpr const char* kSql = R"(
      SELECT id, first, last, (place - 1) / $2::integer
      FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (digest, place),
           LATERAL (SELECT id FROM pawl.series WHERE digest = wanted.digest OFFSET 0) AS series,
           LATERAL (SELECT run_id AS first FROM pawl.measurements WHERE may_be_baseline
                      AND series_id BETWEEN series.id AND series.id ORDER BY series_id, run_id LIMIT 1) AS oldest,
           LATERAL (SELECT run_id AS last FROM pawl.measurements WHERE may_be_baseline
                      AND series_id BETWEEN series.id AND series.id
                    ORDER BY series_id DESC, run_id DESC LIMIT 1) AS newest)";
  OpenSeries open;
  for (ResultRow& row : transaction.query(kSql, digests, static_cast<int>(hardware_keys.size()))) {
    RunSpan& span = open[row.integer()];
    span = {.first = row.integer(), .last = row.integer(), .wanted = row.integer()};
  }
  return open;
}

// Picks the best case in `batch` for each open series that has one, and closes that series.
void settle(Transaction& transaction, const std::vector<int>& batch, OpenSeries& open,
            std::vector<Pick>& picks) {
  const auto [first, last] = std::minmax_element(batch.begin(), batch.end());
  ArrayParameter possible(SqlType::integer);
  for (const auto& [id, span] : open) {
    if (span.first <= *last && span.last >= *first) possible.add(id);
  }
  if (possible.size() == 0) return;
  constexpr const char* kSql = R"(
      SELECT id, rank, position FROM unnest($1::integer[]) AS series (id),
           LATERAL (SELECT array_position($2::integer[], run_id) AS rank, position FROM pawl.measurements
                    WHERE may_be_baseline AND series_id = series.id AND run_id BETWEEN $3::integer AND $4::integer
                    ORDER BY 1, 2 LIMIT 1) AS best
      WHERE rank IS NOT NULL ORDER BY rank)";
  std::set<std::pair<int, int>> found;
  std::set<int> settled;
  for (ResultRow& row :
       transaction.query(kSql, possible, ArrayParameter(SqlType::integer, batch), *first, *last)) {
    if (!settled.insert(open.at(row.integer()).wanted).second) continue;
    const int rank = row.integer();
    found.emplace(rank, row.integer());
  }
  std::erase_if(open, [&](const auto& series) { return settled.contains(series.second.wanted); });
  for (const auto& [rank, position] : found) picks.push_back({batch[rank - 1], position});
}

}  // namespace

std::vector<Run> find_baseline_runs(Transaction& transaction, const BaselineQuery& query,
                                    const std::vector<std::string>& hardware_keys) {
  BaselineCandidates candidates(transaction, query.project, hardware_keys, query.ancestors,
                                query.excluded_runs);
  std::vector<Pick> picks;
  for (const int run : candidates.next_commit()) picks.push_back({.run = run});
  std::vector<Run> runs = load_runs(transaction, picks);
  if (runs.empty()) return runs;

  picks.clear();
  for (OpenSeries open = open_series(transaction, query, hardware_keys, runs); !open.empty();) {
    const std::vector<int> batch = next_batch(candidates);
    if (batch.empty()) break;
    settle(transaction, batch, open, picks);
  }
  for (Run& run : load_runs(transaction, picks)) runs.push_back(std::move(run));
  return runs;
}

}  // namespace pawl::store
