#include "regress/store/queries/loading.h"

#include <fmt/core.h>
#include <algorithm>
#include <limits>
#include <map>

// A LATERAL subquery with OFFSET 0 is planned on its own, so it is one index look-up a row whatever the
// planner believes about the tables' sizes.

namespace pawl::store {
namespace {

struct Ranges {
  ArrayParameter runs{SqlType::integer};
  ArrayParameter firsts{SqlType::integer};
  ArrayParameter lasts{SqlType::integer};
};

// The index in Run::results of a stored (run, position).
using CaseIndices = std::map<std::pair<int, int>, std::size_t>;

// The function names of each run, by the run's id.
using FunctionNames = std::map<int, std::vector<std::string>>;

std::map<int, Run> load_headers(Transaction& transaction, const std::vector<int>& ids, FunctionNames* names) {
  constexpr const char* kSql = R"(
      SELECT id, name, (SELECT name FROM pawl.projects WHERE id = project_id), commit, branch, timestamptz_send(time),
             (SELECT name FROM pawl.hardware WHERE id = hardware_id), hardware_details, toolchain, pr, dirty,
             interrupted, shard_index, shard_count, selected_suites, selected_globs, selected_tags, selected_params,
             coalesce(CASE WHEN $2::boolean THEN function_names END, '[]'),
             coalesce(merged_into, ''), coalesce(machine, ''),
             coalesce(shard_machines, 1), coalesce(shard_plan, '')
      FROM pawl.runs WHERE id = ANY ($1::integer[]))";
  std::map<int, Run> runs;
  for (ResultRow& row : transaction.query(kSql, ArrayParameter(SqlType::integer, ids), names != nullptr)) {
    const int id = row.integer();
    Run& run = runs[id];
    run.id = row.text();
    run.project = row.text();
    run.commit = row.text();
    run.branch = row.text();
    run.time = row.time();
    run.hardware.name = row.text();
    run.hardware.details = row.text_map();
    run.toolchain = row.text_map();
    run.pr = row.optional(&ResultRow::integer);
    run.dirty = row.boolean();
    run.interrupted = row.boolean();
    const std::optional<int> shard_index = row.optional(&ResultRow::integer);
    const std::optional<int> shard_count = row.optional(&ResultRow::integer);
    run.selection.suites = row.text_list();
    run.selection.globs = row.text_list();
    run.selection.tags = row.text_list();
    run.selection.params = row.text_map();
    if (std::vector<std::string> own = row.text_list(); names != nullptr) (*names)[id] = std::move(own);
    run.merged_into = row.text();
    run.machine = row.text();
    if (shard_index && shard_count) run.shard = Shard{*shard_index, *shard_count, row.integer(), row.text()};
  }
  return runs;
}

// A newer pawl may have stored a word that this one does not know.
template <typename Enum, std::size_t Count>
std::optional<Enum> known_word(const EnumWords<Enum, Count>& words, const std::optional<std::string>& word) {
  for (std::size_t i = 0; word && i < Count; ++i) {
    if (words.words[i] == *word) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

CaseIndices load_results(Transaction& transaction, const Ranges& ranges, std::map<int, Run>& runs) {
  constexpr const char* kSql = R"(
      SELECT run_id, position, name, params, version, status, reason, suite, tags, float8send(duration)
      FROM unnest($1::integer[], $2::integer[], $3::integer[]) AS pick (run, first, last),
           LATERAL (SELECT * FROM pawl.results WHERE run_id = run AND position BETWEEN first AND last OFFSET 0) AS r,
           LATERAL (SELECT name, params, version FROM pawl.cases WHERE id = r.case_id OFFSET 0) AS c
      ORDER BY run_id, position)";
  CaseIndices indices;
  for (ResultRow& row : transaction.query(kSql, ranges.runs, ranges.firsts, ranges.lasts)) {
    const int run = row.integer();
    std::vector<CaseResult>& results = runs.at(run).results;
    indices.emplace_hint(indices.end(), std::pair(run, row.integer()), results.size());
    CaseResult& result = results.emplace_back();
    result.id = read_case(row);
    result.status = read_status(row);
    result.reason = row.text();
    result.suite = row.text();
    result.tags = row.text_list();
    if (const auto seconds = row.optional(&ResultRow::number)) result.duration = Seconds(*seconds);
  }
  return indices;
}

// Reads the fields tolerance and derived.
void read_declaration(ResultRow& row, Metric& metric) {
  metric.tolerance = row.optional(&ResultRow::number);
  metric.derived = row.optional(&ResultRow::boolean).value_or(false);
}

void load_measurements(Transaction& transaction, const Ranges& ranges, const CaseIndices& indices,
                       const FunctionNames& names, std::map<int, Run>& runs) {
  constexpr const char* kSql = R"(
      SELECT run_id, position, (SELECT metric FROM pawl.series WHERE id = series_id), unit, better, exact,
             float8send(value), array_send(samples), float8send(bound), array_send(functions),
             float8send(tolerance), derived, float8send(margin), float8send(resolution), suite
      FROM unnest($1::integer[], $2::integer[], $3::integer[]) AS pick (run, first, last),
           LATERAL (SELECT * FROM pawl.measurements
                    WHERE run_id = run AND position BETWEEN first AND last OFFSET 0) AS m)";
  for (ResultRow& row : transaction.query(kSql, ranges.runs, ranges.firsts, ranges.lasts)) {
    const int run = row.integer();
    const auto index = indices.find({run, row.integer()});
    if (index == indices.end()) continue;  // The measurement's result was deleted by hand.
    Metric& metric = runs.at(run).results[index->second].metrics[row.text()];
    metric = read_kind(row);
    metric.value = row.number();
    metric.samples = row.optional(&ResultRow::numbers).value_or(std::vector<double>());
    metric.bound = row.optional(&ResultRow::number);
    if (const auto numbers = row.optional(&ResultRow::numbers))
      metric.functions = unpack_functions(*numbers, names.at(run));
    read_declaration(row, metric);
    // The margin of the samples is stored too, so that it outlasts their pruning, but the run never stated
    // it.
    if (const auto margin = row.optional(&ResultRow::number); margin != margin_of(metric))
      metric.margin = margin;
    metric.resolution = row.optional(&ResultRow::number);
    metric.suite = row.optional(&ResultRow::text).value_or("");
  }
}

}  // namespace

std::vector<FunctionCost> unpack_functions(const std::vector<double>& numbers,
                                           const std::vector<std::string>& names) {
  const auto name_at = [&](double place) {
    return place >= 0 && place < static_cast<double>(names.size()) ? names[static_cast<std::size_t>(place)]
                                                                   : "";
  };
  std::vector<FunctionCost> functions;
  for (std::size_t i = 0; i + 4 <= numbers.size(); i += 4)
    functions.push_back(
        {name_at(numbers[i]), name_at(numbers[i + 1]), static_cast<int>(numbers[i + 2]), numbers[i + 3]});
  return functions;
}

std::vector<Run> load_run_headers(Transaction& transaction, const std::vector<int>& ids) {
  std::map<int, Run> runs = load_headers(transaction, ids, nullptr);
  std::vector<Run> ordered;
  ordered.reserve(ids.size());
  for (const int id : ids) ordered.push_back(std::move(runs.at(id)));
  return ordered;
}

CaseId read_case(ResultRow& row) {
  return {.name = row.text(), .params = row.text_map(), .version = row.integer()};
}

Status read_status(ResultRow& row) { return known_word(kStatusWords, row.text()).value_or(Status::failed); }

Metric read_kind(ResultRow& row) {
  Metric kind{.unit = row.text()};
  kind.better = known_word(kBetterWords, row.optional(&ResultRow::text));
  kind.exact = row.optional(&ResultRow::boolean);
  return kind;
}

void load_declarations(Transaction& transaction, const std::map<std::pair<int, int>, Metric*>& metrics) {
  constexpr const char* kSql = R"(
      SELECT run_id, series_id, float8send(tolerance), derived FROM unnest($1::integer[]) AS given (run),
           LATERAL (SELECT run_id, series_id, tolerance, derived FROM pawl.measurements
                    WHERE run_id = given.run AND (tolerance IS NOT NULL OR derived) OFFSET 0) AS m)";
  std::vector<int> runs;
  for (const auto& [key, metric] : metrics) {
    if (runs.empty() || runs.back() != key.first) runs.push_back(key.first);
  }
  if (runs.empty()) return;
  for (ResultRow& row : transaction.query(kSql, ArrayParameter(SqlType::integer, runs))) {
    const int run = row.integer();
    const auto found = metrics.find({run, row.integer()});
    if (found != metrics.end()) read_declaration(row, *found->second);
  }
}

std::vector<Run> load_runs(Transaction& transaction, const std::vector<Pick>& picks) {
  if (picks.empty()) return {};
  Ranges ranges;
  std::vector<int> ids;
  for (std::size_t i = 0; i < picks.size(); ++i) {
    const Pick& pick = picks[i];
    if (ids.empty() || ids.back() != pick.run) ids.push_back(pick.run);
    ranges.runs.add(pick.run);
    ranges.firsts.add(pick.position.value_or(0));
    // Neighbouring cases make one range, which is one search of the index.
    while (i + 1 < picks.size() && picks[i].position && picks[i + 1].run == pick.run &&
           picks[i + 1].position == *picks[i].position + 1)
      ++i;
    ranges.lasts.add(picks[i].position.value_or(std::numeric_limits<int>::max()));
  }
  FunctionNames names;
  std::map<int, Run> runs = load_headers(transaction, ids, &names);
  load_measurements(transaction, ranges, load_results(transaction, ranges, runs), names, runs);
  std::vector<Run> ordered;
  for (const int id : ids) {
    if (auto node = runs.extract(id)) ordered.push_back(std::move(node.mapped()));
  }
  return ordered;
}

void read_run_values(Transaction& transaction, std::span<const int> runs, const RunValuesSink& sink) {
  // Replies are kept small, as each is held in memory several times over. But small runs share a reply, as a
  // round trip may be long.
  constexpr std::size_t kValuesPerReply = 50'000;
  constexpr std::size_t kFirstRuns = 8;
  constexpr std::size_t kMostRunsPerReply = 100;
  // "IS TRUE" keeps the planner from the partial index on series.
  const std::string sql = fmt::format(R"(
      SELECT place - 1, packed.* FROM unnest($1::integer[]) WITH ORDINALITY AS given (run, place),
           LATERAL (SELECT unit, better, exact, {} FROM pawl.measurements
                    WHERE run_id = run AND may_be_baseline IS TRUE GROUP BY unit, better, exact) AS packed
      ORDER BY place)",
                                      keyed_numbers_sql("series_id", "value"));
  std::size_t values_read = 0;
  for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
    const std::size_t count = first == 0 ? kFirstRuns : kValuesPerReply * first / (values_read + 1);
    end = std::min(runs.size(), first + std::clamp<std::size_t>(count, 1, kMostRunsPerReply));
    const ArrayParameter ids(SqlType::integer, std::vector<int>(runs.begin() + first, runs.begin() + end));
    for (ResultRow& row : transaction.query(sql, ids)) {
      const std::size_t run = first + row.integer();
      const Metric kind = read_kind(row);
      const KeyedNumbers values = row.keyed_numbers();
      values_read += values.size();
      sink(run, kind, values);
    }
  }
}

}  // namespace pawl::store
