// The query that reads the runs just before a base, from which the judge learns noise, drift and flaky cases.
#include <algorithm>
#include <unordered_map>

#include "regress/store/queries/baseline.h"
#include "regress/store/queries/identity.h"
#include "regress/store/queries/loading.h"
#include "regress/store/store.h"

namespace pawl::store {
namespace {

// Maps a stored row's id to its place in the query.
using Places = std::unordered_map<int, std::size_t>;

// Returns the ids of the runs to read, oldest first.
std::vector<int> window_of(Transaction& transaction, const PastQuery& query,
                           const std::vector<std::string>& hardware_keys) {
  // The runs are limited too, as a branch that stands still is measured again every night.
  constexpr std::size_t kMostRuns = 2000;
  BaselineCandidates candidates(transaction, query.project, hardware_keys, query.ancestors,
                                query.excluded_runs);
  std::vector<int> window = candidates.take(query.commits, kMostRuns);
  window.resize(std::min(window.size(), kMostRuns));
  std::ranges::reverse(window);
  return window;
}

Places places_of(const std::vector<int>& ids) {
  Places places;
  for (std::size_t i = 0; i < ids.size(); ++i) places.emplace(ids[i], i);
  return places;
}

std::vector<PastRun> read_headers(Transaction& transaction, const ArrayParameter& window) {
  constexpr const char* kSql = R"(
      SELECT commit, toolchain FROM unnest($1::integer[]) WITH ORDINALITY AS given (run, place),
           LATERAL (SELECT commit, toolchain FROM pawl.runs WHERE id = run OFFSET 0) AS r ORDER BY place)";
  std::vector<PastRun> runs;
  for (ResultRow& row : transaction.query(kSql, window)) runs.push_back({row.text(), row.text_map()});
  return runs;
}

void read_values(Transaction& transaction, const PastQuery& query,
                 const std::vector<std::string>& hardware_keys, const std::vector<int>& window,
                 std::vector<PastRun>& runs) {
  std::vector<Digest> digests;
  digests.reserve(query.series.size() * hardware_keys.size());
  for (const SeriesKey& key : query.series) {
    for (const std::string& hardware : hardware_keys)
      digests.push_back(series_digest(case_digest(query.project, key.id), hardware, key.metric));
  }
  const Places places = places_of(find_ids(transaction, "series", digests));
  read_run_values(transaction, window, [&](std::size_t run, const Metric& kind, const KeyedNumbers& found) {
    auto& values = runs[run].values[kind.unit];
    if (values.empty()) values.reserve(std::min(found.size(), query.series.size()));
    for (const auto& [series, value] : found) {
      const auto place = places.find(series);
      if (place != places.end()) values.emplace_back(place->second / hardware_keys.size(), value);
    }
  });
}

void read_statuses(Transaction& transaction, const PastQuery& query, const std::vector<int>& window,
                   std::vector<PastRun>& runs) {
  std::vector<Digest> digests;
  digests.reserve(query.cases.size());
  for (const CaseId& id : query.cases) digests.push_back(case_digest(query.project, id));
  constexpr const char* kSql = R"(
      SELECT run_id, place - 1, status FROM unnest($1::integer[]) WITH ORDINALITY AS given (id, place),
           LATERAL (SELECT run_id, status FROM pawl.results
                    WHERE case_id = given.id AND run_id = ANY ($2::integer[]) OFFSET 0) AS r)";
  const Places places = places_of(window);
  for (ResultRow& row :
       transaction.query(kSql, ArrayParameter(SqlType::integer, find_ids(transaction, "cases", digests)),
                         ArrayParameter(SqlType::integer, window))) {
    PastRun& run = runs.at(places.at(row.integer()));
    const int place = row.integer();
    run.statuses.emplace_back(place, read_status(row));
  }
}

}  // namespace

std::vector<PastRun> Store::past_runs(const PastQuery& query) {
  Transaction transaction(database(), Access::read);
  const std::vector<std::string> hardware_keys = aliases_.keys_of(query.hardware);
  const std::vector<int> window = window_of(transaction, query, hardware_keys);
  if (window.empty()) return {};
  std::vector<PastRun> runs = read_headers(transaction, ArrayParameter(SqlType::integer, window));
  if (!query.series.empty()) read_values(transaction, query, hardware_keys, window, runs);
  if (!query.cases.empty()) read_statuses(transaction, query, window, runs);
  return runs;
}

}  // namespace pawl::store
