#include "regress/store/queries/bare_values.h"

#include <fmt/core.h>
#include <algorithm>
#include <mutex>

#include "core/in_parallel.h"
#include "core/process/interrupt.h"
#include "regress/store/queries/identity.h"
#include "regress/store/queries/loading.h"
#include "regress/store/queries/spellings.h"

namespace pawl::store {
namespace {

constexpr std::size_t kSeriesPerReply = 128;

// A value that is found through its series' index costs several times as much as one that is read with its
// run, so only a small share of the series is read that way.
bool are_few_series(Transaction& transaction, int run, std::size_t series) {
  constexpr int kCostOfIndex = 4;
  constexpr const char* kSql =
      "SELECT coalesce(max(position), 0) FROM pawl.measurements WHERE run_id = $1::integer";
  return series <= kSeriesPerReply ||
         kCostOfIndex * static_cast<int>(series) < transaction.query(kSql, run).front().integer();
}

void gather_by_series(Transaction& transaction, std::span<const int> runs, const Gatherers& gatherers) {
  const std::string sql = fmt::format(R"(
      SELECT id, packed.* FROM unnest($1::integer[]) AS given (id),
           LATERAL (SELECT unit, better, exact, {} FROM pawl.measurements
                    WHERE series_id = given.id AND may_be_baseline AND run_id >= $2::integer
                    GROUP BY unit, better, exact) AS packed)",
                                      keyed_numbers_sql("run_id", "value"));
  std::unordered_map<int, std::uint32_t> places;
  for (std::size_t place = 0; place < runs.size(); ++place) places.emplace(runs[place], place);
  std::vector<int> ids;
  for (const auto& entry : gatherers) ids.push_back(entry.first);
  std::ranges::sort(ids);  // Series that were first stored together share pages.
  for (std::size_t first = 0; first < ids.size(); first += kSeriesPerReply) {
    const std::vector<int> batch(ids.begin() + first,
                                 ids.begin() + std::min(first + kSeriesPerReply, ids.size()));
    for (ResultRow& row :
         transaction.query(sql, ArrayParameter(SqlType::integer, batch), std::ranges::min(runs))) {
      judge::ValueGatherer& gatherer = *gatherers.at(row.integer());
      const Metric kind = read_kind(row);
      for (const auto& [run, value] : row.keyed_numbers()) {
        if (const auto place = places.find(run); place != places.end())
          gatherer.add(place->second, kind, value);
      }
    }
  }
}

// A series' tolerance is the one that its newest value declares.
void add_declarations(Transaction& transaction, std::span<const int> runs, const Gatherers& gatherers,
                      std::unordered_map<const judge::ValueGatherer*, Metric>& kinds) {
  std::map<std::pair<int, int>, Metric*> newest;
  for (const auto& [id, gatherer] : gatherers) {
    if (gatherer->empty()) continue;
    newest[{runs[gatherer->newest_run()], id}] = &kinds.try_emplace(gatherer, gatherer->kind()).first->second;
  }
  load_declarations(transaction, newest);
}

}  // namespace

SeriesNames read_series_names(Store& store, const std::string& project,
                              const std::optional<std::string>& hardware) {
  constexpr const char* kSql = R"(
      SELECT series.id, hardware.name, cases.name, params, version, metric, case_id
      FROM pawl.series JOIN pawl.cases ON cases.id = case_id JOIN pawl.hardware ON hardware.id = hardware_id
      WHERE cases.project_id = $1::integer AND ($2::integer[] IS NULL OR hardware_id = ANY ($2)))";
  Transaction transaction(store.database(), Access::read);
  SeriesNames names;
  for (ResultRow& row : transaction.query(kSql, find_project(transaction, project),
                                          hardware_filter(transaction, project, hardware, store.aliases()))) {
    NamedSeries& series = names[row.integer()];
    series = {{store.aliases().name_of(row.text()), read_case(row), row.text()}, row.integer()};
  }
  return names;
}

void gather_values(std::span<Store* const> stores, std::span<const int> runs, const Gatherers& gatherers) {
  if (runs.empty() || gatherers.empty()) return;
  if (Transaction transaction(stores[0]->database(), Access::read);
      are_few_series(transaction, runs.back(), gatherers.size()))
    return gather_by_series(transaction, runs, gatherers);
  std::mutex gathering;
  const auto read_part = [&](std::size_t part) {
    const std::size_t first = runs.size() * part / stores.size();
    const auto gather = [&](std::size_t run, const Metric& kind, const KeyedNumbers& values) {
      throw_if_interrupted();
      const std::scoped_lock lock(gathering);
      for (const auto& [series, value] : values) {
        if (const auto found = gatherers.find(series); found != gatherers.end())
          found->second->add(first + run, kind, value);
      }
    };
    Transaction transaction(stores[part]->database(), Access::read);
    read_run_values(transaction, runs.subspan(first, runs.size() * (part + 1) / stores.size() - first),
                    gather);
  };
  for_each_in_parallel(stores.size(), read_part, 1);
}

std::vector<judge::SeriesValues> read_whole_series(Store& store, const HistoryQuery& query,
                                                   std::span<const int> runs) {
  const Spellings spellings = [&] {
    Transaction transaction(store.database(), Access::read);
    return read_spellings(transaction, query.project);
  }();
  std::map<SeriesId, judge::ValueGatherer> found;
  Gatherers gatherers;
  for (auto& [id, series] : read_series_names(store, query.project, query.hardware)) {
    SeriesId& name = series.name;
    name.id = spellings.current(std::move(name.id));
    if (query.metric.value_or(name.metric) == name.metric && matches_any(query.globs, name.id, spellings))
      gatherers[id] = &found[std::move(name)];
  }
  gather_values(std::array{&store}, runs, gatherers);
  std::unordered_map<const judge::ValueGatherer*, Metric> kinds;
  Transaction transaction(store.database(), Access::read);
  add_declarations(transaction, runs, gatherers, kinds);
  std::vector<judge::SeriesValues> all;
  for (auto& [name, gatherer] : found) {
    if (!gatherer.empty()) all.push_back({name, kinds.at(&gatherer), gatherer.take(gatherer.kind().unit)});
  }
  return all;
}

BareRun read_bare_run(Store& store, int run, bool with_details) {
  const std::string values_sql =
      fmt::format("SELECT unit, {}, {}, {} FROM pawl.measurements WHERE run_id = $1::integer GROUP BY unit",
                  keyed_numbers_sql("series_id", "value"),
                  with_details ? keyed_lists_sql("series_id", "samples") : "''::bytea",
                  with_details ? keyed_lists_sql("series_id", "functions") : "''::bytea");
  constexpr const char* kNamesSql =
      "SELECT coalesce(function_names, '[]') FROM pawl.runs WHERE id = $1::integer";
  constexpr const char* kNotOkSql = R"(
      SELECT case_id, name, params, version, status, reason, suite
      FROM pawl.results, LATERAL (SELECT name, params, version FROM pawl.cases WHERE id = case_id OFFSET 0) AS c
      WHERE run_id = $1::integer AND status <> 'ok')";
  Transaction transaction(store.database(), Access::read);
  std::vector<std::string> function_names;
  if (with_details) {
    for (ResultRow& row : transaction.query(kNamesSql, run)) function_names = row.text_list();
  }
  BareRun bare;
  for (ResultRow& row : transaction.query(values_sql, run)) {
    std::vector<BareValue>& values = bare.values[row.text()];
    for (const auto& [series, value] : row.keyed_numbers()) values.push_back({series, value});
    std::ranges::sort(values, {}, &BareValue::series);
    const auto of = [&](int series) {
      return std::ranges::lower_bound(values, series, {}, &BareValue::series);
    };
    for (auto& [series, samples] : row.keyed_lists()) of(series)->samples = std::move(samples);
    for (const auto& [series, numbers] : row.keyed_lists())
      of(series)->functions = unpack_functions(numbers, function_names);
  }
  for (ResultRow& row : transaction.query(kNotOkSql, run)) {
    CaseResult& result = bare.not_ok[row.integer()];
    result = {read_case(row), read_status(row), row.text(), row.text()};
  }
  return bare;
}

}  // namespace pawl::store
