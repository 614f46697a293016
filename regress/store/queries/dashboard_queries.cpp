#include "regress/store/queries/dashboard_queries.h"

#include <fmt/core.h>
#include <algorithm>
#include <limits>
#include <map>

#include "core/results/units.h"
#include "regress/store/queries/identity.h"
#include "regress/store/queries/loading.h"
#include "regress/store/queries/spellings.h"

namespace pawl::store {

std::vector<judge::Readings> read_whole_tracks(Store& store, const std::string& project,
                                               const judge::Timeline& timeline, std::size_t first_run,
                                               std::span<const judge::SeriesValues> tracks) {
  const std::string sql = fmt::format(R"(
      SELECT place::integer - 1, packed.* FROM unnest($1::integer[]) WITH ORDINALITY AS given (id, place),
           LATERAL (SELECT unit, {} FROM pawl.measurements
                    WHERE series_id = given.id AND may_be_baseline AND run_id >= $2::integer GROUP BY unit) AS packed)",
                                      keyed_numbers_sql("run_id", "value"));
  std::unordered_map<int, std::uint32_t> places;
  int oldest = std::numeric_limits<int>::max();
  for (std::size_t i = first_run; i < timeline.runs.size(); ++i) {
    places.emplace(timeline.runs[i].id, i);
    oldest = std::min(oldest, timeline.runs[i].id);
  }
  StoredSeries stored;
  for (std::size_t i = 0; i < tracks.size(); ++i) {
    const SeriesId& id = tracks[i].id;
    stored.add(i, project, timeline.spellings.all_of(id.id), store.aliases().keys_of(id.hardware), id.metric);
  }

  std::vector<std::vector<std::pair<std::uint32_t, double>>> found(tracks.size());
  Transaction transaction(store.database(), Access::read);
  const ArrayParameter ids(SqlType::integer, find_ids(transaction, "series", stored.digests));
  for (ResultRow& row : transaction.query(sql, ids, oldest)) {
    const std::size_t owner = stored.owners.at(row.integer());
    const std::optional<double> factor = conversion_factor(row.text(), tracks[owner].kind.unit);
    if (!factor) continue;
    for (const auto& [run, value] : row.keyed_numbers()) {
      if (const auto place = places.find(run); place != places.end())
        found[owner].emplace_back(place->second, value * *factor);
    }
  }
  std::vector<judge::Readings> all(found.size());
  for (std::size_t i = 0; i < found.size(); ++i) all[i] = judge::sorted_readings(std::move(found[i]));
  return all;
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
  for (const judge::TimelineRun& run : timeline.runs) by_hardware[run.hardware].push_back(run.id);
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
