#include "regress/store/queries/timeline.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <utility>

#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/store/queries/identity.h"
#include "regress/store/queries/loading.h"
#include "regress/store/queries/spellings.h"

namespace pawl::store {
namespace {

// At most this many runs of each hardware are placed on the line.
constexpr int kMostRuns = 10000;
// The window, whose runs are read whole, holds this many of each hardware's newest commits.
constexpr std::size_t kWindowCommits = 150;
// Values and runs are limited too, as a branch that stands still is measured again every night.
constexpr std::size_t kMostValues = 200;
constexpr std::size_t kMostWindowRuns = 2000;
// A series that the window gives fewer values, such as one of the nightly suite, is read further back.
constexpr std::size_t kFewestValues = 60;
constexpr std::size_t kFailureCommits = 30;

struct RunHeader {
  judge::TimelineRun run;
  std::string commit;
  std::string branch;
};

// Reads each hardware's newest runs, without their results, oldest first.
std::vector<RunHeader> read_branch_headers(Transaction& transaction, int project,
                                           const HardwareAliases& aliases, std::vector<TextMap>& toolchains) {
  constexpr const char* kSql = R"(
      SELECT run.id, hardware.name, timestamptz_send(run.time), run.id > coalesce(last_reported_run, 0),
             run.commit, run.branch, (SELECT toolchain FROM pawl.runs WHERE id = run.id)
      FROM pawl.hardware, LATERAL (SELECT * FROM pawl.baseline_runs WHERE hardware_id = hardware.id
                                   ORDER BY time DESC, id DESC LIMIT $2::integer) AS run
      WHERE hardware.project_id = $1::integer ORDER BY run.time, run.id)";
  std::vector<RunHeader> headers;
  std::map<TextMap, std::size_t> places;
  for (ResultRow& row : transaction.query(kSql, project, kMostRuns)) {
    RunHeader header{{.id = row.integer(),
                      .hardware = aliases.name_of(row.text()),
                      .time = row.time(),
                      .is_news = row.boolean()},
                     row.text(),
                     row.text()};
    const auto [entry, is_new] = places.emplace(row.text_map(), toolchains.size());
    if (is_new) toolchains.push_back(entry->first);
    header.run.toolchain = entry->second;
    headers.push_back(std::move(header));
  }
  return headers;
}

std::vector<MeasuredCommit> commits_of(const std::vector<RunHeader>& headers) {
  std::vector<MeasuredCommit> commits;
  std::unordered_map<std::string, std::size_t> places;
  for (const RunHeader& header : headers) {
    const auto [entry, is_new] = places.emplace(header.commit, commits.size());
    if (is_new) commits.push_back({header.commit});
    if (!header.branch.empty()) add_once(commits[entry->second].branches, header.branch);
  }
  return commits;
}

// Fills in the tracks of one hardware.
class SeriesReader {
 public:
  SeriesReader(Transaction& transaction, judge::Timeline& timeline, std::string hardware)
      : transaction_(transaction), timeline_(timeline), hardware_(std::move(hardware)) {
    for (std::size_t i = timeline.runs.size(); i-- > 0;) {
      if (timeline.runs[i].hardware != hardware_) continue;
      runs_.push_back(timeline.runs[i].id);
      places_.emplace(runs_.back(), i);
    }
  }

  void read(const std::vector<int>& hardware_ids) {
    read_series(hardware_ids);
    const std::size_t window = runs_within(kWindowCommits);
    read_runs(std::span(runs_).first(window));
    if (window < runs_.size()) read_short_series(run_ids(window, runs_.size()));
    std::map<std::pair<int, int>, Metric*> newest;
    for (const auto& [id, found] : by_id_) {
      if (!found->values.empty()) newest[{timeline_.runs[found->values.front().first].id, id}] = &found->kind;
    }
    load_declarations(transaction_, newest);
    for (auto& [id, found] : found_) {
      if (found.values.empty()) continue;
      timeline_.tracks.push_back({id, found.kind, judge::sorted_readings(std::move(found.values))});
      timeline_.stored_series.push_back(std::move(found.ids));
    }
    read_failures(run_ids(0, runs_within(kFailureCommits)));
  }

 private:
  struct Found {
    Metric kind;
    std::vector<std::pair<std::uint32_t, double>> values;
    std::vector<int> ids;
  };

  // Returns how many of the newest runs belong to the newest `commits` commits.
  [[nodiscard]] std::size_t runs_within(std::size_t commits) const {
    const auto commit_at = [&](std::size_t i) { return timeline_.runs[places_.at(runs_[i])].commit; };
    std::size_t count = 1;
    for (; count < std::min(runs_.size(), kMostWindowRuns); ++count) {
      if (commit_at(count) != commit_at(count - 1) && --commits == 0) break;
    }
    return count;
  }

  [[nodiscard]] ArrayParameter run_ids(std::size_t first, std::size_t end) const {
    return {SqlType::integer, std::vector<int>(runs_.begin() + first, runs_.begin() + end)};
  }

  void read_series(const std::vector<int>& hardware_ids) {
    constexpr const char* kSql = R"(
        SELECT name, params, version, metric, series.id FROM pawl.series JOIN pawl.cases ON cases.id = case_id
        WHERE hardware_id = ANY ($1::integer[]))";
    for (ResultRow& row : transaction_.query(kSql, ArrayParameter(SqlType::integer, hardware_ids))) {
      Found& found = found_[{hardware_, timeline_.spellings.current(read_case(row)), row.text()}];
      by_id_.emplace(found.ids.emplace_back(row.integer()), &found);
    }
  }

  // The newest value is added first, so it gives the series its unit.
  static void add_value(Found& found, const Metric& kind, std::uint32_t run, double value) {
    if (found.values.empty()) found.kind = kind;
    const auto factor = kind.unit == found.kind.unit ? 1 : conversion_factor(kind.unit, found.kind.unit);
    if (factor && found.values.size() < kMostValues) found.values.emplace_back(run, value * *factor);
  }

  void read_runs(std::span<const int> ids) {
    read_run_values(transaction_, ids, [&](std::size_t run, const Metric& kind, const KeyedNumbers& values) {
      const std::uint32_t place = places_.at(ids[run]);
      for (const auto& [series, value] : values) add_value(*by_id_.at(series), kind, place, value);
    });
  }

  void read_short_series(const ArrayParameter& older_runs) {
    ArrayParameter ids(SqlType::integer);
    for (const auto& [id, found] : by_id_) {
      if (found->values.size() < kFewestValues) ids.add(id);
    }
    if (ids.size() == 0) return;
    // "+ 0" keeps the planner from searching the index once for each run.
    const std::string sql = fmt::format(R"(
        SELECT id, packed.* FROM unnest($1::integer[]) AS given (id),
             LATERAL (SELECT unit, better, exact, {}
                      FROM (SELECT * FROM pawl.measurements
                            WHERE series_id = given.id AND may_be_baseline AND run_id + 0 = ANY ($2::integer[])
                            ORDER BY run_id DESC LIMIT {}) AS recent
                      GROUP BY unit, better, exact ORDER BY max(run_id) DESC) AS packed)",
                                        keyed_numbers_sql("run_id", "value"), kFewestValues);
    for (ResultRow& row : transaction_.query(sql, ids, older_runs)) {
      Found& found = *by_id_.at(row.integer());
      const Metric kind = read_kind(row);
      for (const auto& [run, value] : row.keyed_numbers()) add_value(found, kind, places_.at(run), value);
    }
  }

  void read_failures(const ArrayParameter& ids) {
    constexpr const char* kSql = R"(
        SELECT name, params, version, run_id, status
        FROM pawl.cases, LATERAL (SELECT run_id, status FROM pawl.results
                                  WHERE case_id = cases.id AND run_id = ANY ($1::integer[]) OFFSET 0) AS result
        WHERE cases.id = ANY (ARRAY(SELECT DISTINCT case_id FROM pawl.results
                                    WHERE run_id = ANY ($1) AND status NOT IN ('ok', 'skipped'))))";
    std::map<CaseId, std::map<std::uint32_t, Status>> cases;
    for (ResultRow& row : transaction_.query(kSql, ids)) {
      auto& statuses = cases[timeline_.spellings.current(read_case(row))];
      const std::uint32_t run = places_.at(row.integer());
      statuses[run] = read_status(row);
    }
    for (const auto& [id, statuses] : cases) {
      judge::FailingCase failing{hardware_, id};
      for (const auto& [run, status] : statuses)
        failing.statuses.push_back({timeline_.runs[run].commit, status});
      timeline_.failures.push_back(std::move(failing));
    }
  }

  Transaction& transaction_;
  judge::Timeline& timeline_;
  std::string hardware_;
  std::vector<int> runs_;  // Newest first.
  std::unordered_map<int, std::uint32_t> places_;
  std::map<SeriesId, Found> found_;
  std::unordered_map<int, Found*>
      by_id_;  // A spelling or a hardware alias joins several ids into one series.
};

}  // namespace

judge::Timeline read_timeline(Store& store, const std::string& project,
                              const std::optional<std::string>& hardware, const LayOutCommits& lay_out) {
  const HardwareAliases& aliases = store.aliases();
  judge::Timeline timeline;
  std::vector<RunHeader> headers;
  {
    Transaction transaction(store.database(), Access::read);
    headers =
        read_branch_headers(transaction, find_project(transaction, project), aliases, timeline.toolchains);
    timeline.spellings = read_spellings(transaction, project);
  }
  timeline.line = lay_out(commits_of(headers));
  std::vector<std::string> names;
  for (RunHeader& header : headers) {
    const std::ptrdiff_t place = timeline.line.place(header.commit);
    if (place < 0 || (hardware && header.run.hardware != aliases.name_of(*hardware))) continue;
    header.run.commit = place;
    add_once(names, header.run.hardware);
    timeline.runs.push_back(std::move(header.run));
  }
  std::ranges::stable_sort(timeline.runs, {}, &judge::TimelineRun::commit);
  std::ranges::sort(names);
  for (const std::string& name : names) {
    Transaction transaction(store.database(), Access::read);
    SeriesReader(transaction, timeline, name)
        .read(find_hardware(transaction, project, aliases.keys_of(name)));
  }
  return timeline;
}

void mark_reported(Store& store, const judge::Timeline& timeline) {
  ArrayParameter ids(SqlType::integer);
  for (const judge::TimelineRun& run : timeline.runs) {
    if (run.is_news) ids.add(run.id);
  }
  if (ids.size() == 0) return;
  Transaction transaction(store.database(), Access::write);
  transaction.query(R"(
      UPDATE pawl.hardware SET last_reported_run = greatest(last_reported_run, newest)
      FROM (SELECT hardware_id, max(id) AS newest FROM pawl.runs WHERE id = ANY ($1::integer[]) GROUP BY hardware_id) AS seen
      WHERE hardware.id = hardware_id)",
                    ids);
  transaction.commit();
}

}  // namespace pawl::store
