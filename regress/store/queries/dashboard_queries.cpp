#include "regress/store/queries/dashboard_queries.h"

#include <map>
#include <set>

#include "regress/store/queries/bare_values.h"
#include "regress/store/queries/identity.h"
#include "regress/store/queries/loading.h"

namespace pawl::store {
namespace {

// These are the runs that hold a series' last value or a failing case's last result, and each hardware's
// last.
std::vector<const judge::TimelineRun*> runs_with_last_results(const judge::Timeline& timeline) {
  std::vector<bool> has_last_value(timeline.runs.size());
  for (const judge::SeriesValues& track : timeline.tracks) has_last_value[track.readings.runs.back()] = true;
  std::set<std::size_t> commits;
  for (const judge::FailingCase& failing : timeline.failures) commits.insert(failing.statuses.back().commit);
  std::map<std::string, std::size_t> last_commits;
  for (const judge::TimelineRun& run : timeline.runs) last_commits[run.hardware] = run.commit;
  std::vector<const judge::TimelineRun*> runs;
  for (std::size_t i = 0; i < timeline.runs.size(); ++i) {
    const judge::TimelineRun& run = timeline.runs[i];
    if (has_last_value[i] || commits.contains(run.commit) || run.commit == last_commits[run.hardware])
      runs.push_back(&run);
  }
  return runs;
}

}  // namespace

std::vector<judge::ValueGatherer> read_whole_tracks(std::span<Store* const> stores,
                                                    const judge::Timeline& timeline, std::size_t first_run,
                                                    std::span<const judge::SeriesValues> tracks) {
  std::vector<int> runs;
  for (const judge::TimelineRun& run : std::span(timeline.runs).subspan(first_run)) runs.push_back(run.id);
  std::vector<judge::ValueGatherer> found(tracks.size());
  Gatherers gatherers;
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    for (const int id : timeline.stored_series.at(&tracks[i] - timeline.tracks.data()))
      gatherers[id] = &found[i];
  }
  gather_values(stores, runs, gatherers);
  return found;
}

std::vector<Run> read_last_results(Store& store, const judge::Timeline& timeline) {
  // One number holds the run's place and the case's position, so that a plain maximum finds both.
  constexpr const char* kSql = R"(
      SELECT ($1::integer[])[(last >> 32)::integer], (last & 2147483647)::integer
      FROM (SELECT max((place << 32) + position) AS last
            FROM unnest($1::integer[]) WITH ORDINALITY AS given (run, place),
                 LATERAL (SELECT case_id, suite, position FROM pawl.results WHERE run_id = run OFFSET 0) AS result
            GROUP BY case_id, suite) AS cases
      ORDER BY last)";
  std::map<std::string, std::vector<int>> by_hardware;
  for (const judge::TimelineRun* run : runs_with_last_results(timeline))
    by_hardware[run->hardware].push_back(run->id);
  std::vector<Run> runs;
  for (const auto& [hardware, ids] : by_hardware) {
    Transaction transaction(store.database(), Access::read);
    std::vector<Pick> picks;
    for (ResultRow& row : transaction.query(kSql, ArrayParameter(SqlType::integer, ids)))
      picks.push_back({row.integer(), row.integer()});
    for (Run& run : timeline.spellings.applied_to(load_runs(transaction, picks))) {
      store.aliases().apply(run.hardware);
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

std::string read_change_mark(Store& store, const std::string& project) {
  constexpr const char* kSql = R"(
      SELECT concat_ws(' ', count(*), sum(id), sum(id) FILTER (WHERE withdrawn_at IS NOT NULL), max(withdrawn_at),
                       (SELECT md5(string_agg(md5(document), '' ORDER BY id)) FROM pawl.alerts
                        WHERE project_id = $1::integer))
      FROM pawl.runs WHERE project_id = $1)";
  Transaction transaction(store.database(), Access::read);
  return transaction.query(kSql, find_project(transaction, project)).front().text();
}

}  // namespace pawl::store
