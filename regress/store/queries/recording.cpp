// Writes runs to the store, in a fixed number of statements for each run.
#include <fmt/core.h>
#include <functional>
#include <map>
#include <set>
#include <string_view>

#include "core/error.h"
#include "core/process/interrupt.h"
#include "regress/store/locks.h"
#include "regress/store/queries/identity.h"
#include "regress/store/schema.h"
#include "regress/store/session.h"

namespace pawl::store {
namespace {

void require_identity(const Run& run) {
  for (const auto& [field, value] :
       {std::pair{"id", &run.id}, std::pair{"project", &run.project}, std::pair{"commit", &run.commit},
        std::pair{"hardware", &run.hardware.name}}) {
    if (value->empty()) {
      throw InputError(
          fmt::format("a run with no {0} cannot be stored; set run.{0} in its result file", field));
    }
  }
}

// A project has one writer at a time, so that looking for a row and then adding it is safe. Locks
// are taken in one order, so that writers of several projects cannot deadlock.
void lock_projects(Transaction& transaction, const std::vector<Run>& runs) {
  std::set<int> keys;
  for (const Run& run : runs) keys.insert(recording_lock(run.project));
  for (const int key : keys) transaction.lock(key);
}

// Fills in each of `ids` that is 0 with the id of the row that has that digest. If `table` lacks the row,
// `add` gets the digest's index, and must write the digest and then `columns`.
void complete_ids(Transaction& transaction, std::string_view table, std::string_view columns,
                  const std::vector<Digest>& digests, std::vector<int>& ids,
                  const std::function<void(std::size_t, CopyRows&)>& add) {
  const auto look_up = [&] {
    std::vector<Digest> unknown;
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (ids[i] == 0) unknown.push_back(digests[i]);
    }
    if (unknown.empty()) return;
    const std::vector<int> found = find_ids(transaction, table, unknown);
    auto next = found.begin();
    for (int& id : ids) {
      if (id == 0) id = *next++;
    }
  };
  look_up();
  std::set<std::string_view> seen;
  std::vector<std::size_t> missing;
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (ids[i] == 0 && seen.insert(digests[i].bytes).second) missing.push_back(i);
  }
  transaction.copy_rows(fmt::format("pawl.{} (digest, {})", table, columns), missing.size(),
                        [&](std::size_t i, CopyRows& rows) { add(missing[i], rows); });
  look_up();
}

template <typename... Values>
int find_or_add(Transaction& transaction, std::string_view table, std::string_view columns,
                const Digest& digest, const Values&... values) {
  std::vector<int> id(1);
  complete_ids(transaction, table, columns, {digest}, id,
               [&](std::size_t /*place*/, CopyRows& rows) { rows.add(digest, values...); });
  return id.front();
}

// An empty list is stored as NULL, which takes no room.
std::optional<ArrayParameter> array_of(const std::vector<double>& numbers) {
  return numbers.empty() ? std::nullopt : std::optional(ArrayParameter(SqlType::float8, numbers));
}

// Most cases of a run share their functions, and C++ names are long, so each name and file is kept once for
// the run. A function is then four numbers: the places of its name and its file, its line and its cost.
class FunctionPacker {
 public:
  explicit FunctionPacker(const Run& run) {
    for (const CaseResult& result : run.results) {
      for (const auto& [name, metric] : result.metrics) {
        for (const FunctionCost& function : metric.functions) {
          for (const std::string* text : {&function.name, &function.file}) {
            if (places_.try_emplace(*text, names_.size()).second) names_.push_back(*text);
          }
        }
      }
    }
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  // `metric` must belong to the run that was given to the constructor.
  [[nodiscard]] std::vector<double> pack(const Metric& metric) const {
    std::vector<double> numbers;
    for (const FunctionCost& function : metric.functions) {
      for (const int whole : {places_.at(function.name), places_.at(function.file), function.line})
        numbers.push_back(whole);
      numbers.push_back(function.cost);
    }
    return numbers;
  }

 private:
  std::vector<std::string> names_;
  std::map<std::string, int> places_;
};

// The series of one run, with the ids of their rows and of their cases'.
struct SeriesOfRun {
  std::vector<Digest> digests;
  std::vector<int> ids;
  std::vector<int> case_ids;  // One for each case, of which some may have no series.
  std::vector<Digest> case_digests;
};

class RunWriter {
 public:
  // `last` is of the run that was written before, and becomes this run's.
  RunWriter(Transaction& transaction, const Run& run, SeriesOfRun& last)
      : transaction_(transaction), run_(run), functions_(run), last_(last) {
    for (const CaseResult& result : run.results)
      own_.case_digests.push_back(case_digest(run.project, result.id));
  }

  void write() {
    project_id_ = find_or_add(transaction_, "projects", "name", project_digest(run_.project), run_.project);
    hardware_id_ =
        find_or_add(transaction_, "hardware", "project_id, name",
                    hardware_digest(run_.project, run_.hardware.key()), project_id_, run_.hardware.key());
    add_header();
    find_series();
    add_cases();
    add_series();
    add_results();
    add_measurements();
    last_ = std::move(own_);
  }

 private:
  void add_header() {
    constexpr const char* kSql = R"(
        INSERT INTO pawl.runs (digest, project_id, hardware_id, name, commit, branch, time, pr, dirty, interrupted,
                               shard_index, shard_count, hardware_details, toolchain,
                               selected_suites, selected_globs, selected_tags, selected_params, function_names,
                               merged_into, machine, shard_plan, shard_machines)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19,
                nullif($20::text, ''), nullif($21::text, ''), nullif($22::text, ''), $23)
        RETURNING id)";
    const auto shard_index = run_.shard ? std::optional(run_.shard->index) : std::nullopt;
    const auto shard_count = run_.shard ? std::optional(run_.shard->count) : std::nullopt;
    const auto machines = run_.shard ? std::optional(run_.shard->machines) : std::nullopt;
    const Selection& selection = run_.selection;
    std::vector<ResultRow> added = transaction_.query(
        kSql, run_digest(run_.project, run_.id), project_id_, hardware_id_, run_.id, run_.commit, run_.branch,
        run_.time.value_or(now()), run_.pr, run_.dirty, run_.interrupted, shard_index, shard_count,
        run_.hardware.details, run_.toolchain, selection.suites, selection.globs, selection.tags,
        selection.params, functions_.names(), run_.merged_into, run_.machine,
        run_.shard.value_or(Shard{}).plan, machines);
    run_id_ = added.front().integer();
  }

  // Most runs have only known series, and a series names its case, so one query usually finds every id.
  void find_series() {
    for (std::size_t i = 0; i < run_.results.size(); ++i) {
      for (const auto& [name, metric] : run_.results[i].metrics) {
        own_.digests.push_back(series_digest(own_.case_digests[i], run_.hardware.key(), name));
        series_keys_.emplace_back(i, &name);
      }
    }
    if (own_.digests == last_.digests && own_.case_digests == last_.case_digests) {
      own_ = std::move(last_);
      return;
    }
    constexpr const char* kSql = R"(
        SELECT array_send(array_agg(place::integer - 1)), array_send(array_agg(id)), array_send(array_agg(case_id))
        FROM unnest($1::uuid[]) WITH ORDINALITY AS wanted (digest, place) JOIN pawl.series USING (digest)
        HAVING count(*) > 0)";
    own_.ids.resize(series_keys_.size());
    own_.case_ids.resize(run_.results.size());
    for (ResultRow& row : transaction_.query(kSql, ArrayParameter(SqlType::uuid, own_.digests))) {
      const std::vector<int> places = row.integers(), series = row.integers(), cases = row.integers();
      for (std::size_t i = 0; i < places.size(); ++i) {
        own_.ids.at(places[i]) = series.at(i);
        own_.case_ids[series_keys_.at(places[i]).first] = cases.at(i);
      }
    }
  }

  void add_cases() {
    const auto add = [&](std::size_t i, CopyRows& rows) {
      const CaseId& id = run_.results[i].id;
      rows.add(own_.case_digests[i], project_id_, id.name, id.params, id.version, id.label());
    };
    complete_ids(transaction_, "cases", "project_id, name, params, version, label", own_.case_digests,
                 own_.case_ids, add);
  }

  void add_series() {
    const auto add = [&](std::size_t i, CopyRows& rows) {
      rows.add(own_.digests[i], hardware_id_, own_.case_ids[series_keys_[i].first], *series_keys_[i].second);
    };
    complete_ids(transaction_, "series", "hardware_id, case_id, metric", own_.digests, own_.ids, add);
  }

  void add_results() {
    const auto add = [&](std::size_t i, CopyRows& rows) {
      const CaseResult& result = run_.results[i];
      rows.add(run_id_, static_cast<int>(i), own_.case_ids[i], kStatusWords.name(result.status),
               result.reason, result.suite, result.tags,
               result.duration ? std::optional(result.duration->count()) : std::nullopt);
    };
    transaction_.copy_rows("pawl.results (run_id, position, case_id, status, reason, suite, tags, duration)",
                           run_.results.size(), add);
  }

  void add_measurements() {
    auto series = own_.ids.begin();
    const auto add = [&](std::size_t i, CopyRows& rows) {
      const CaseResult& result = run_.results[i];
      for (const auto& [name, metric] : result.metrics) {
        const bool may_be_baseline =
            !run_.pr && !run_.dirty && result.status == Status::ok && is_valid(name, metric);
        rows.add(run_id_, static_cast<int>(i), *series++, metric.value, may_be_baseline, metric.exact,
                 metric.unit, metric.better ? std::optional(kBetterWords.name(*metric.better)) : std::nullopt,
                 metric.bound, array_of(metric.samples), array_of(functions_.pack(metric)), metric.tolerance,
                 metric.derived ? std::optional(true) : std::nullopt, margin_of(metric), metric.resolution,
                 metric.suite.empty() ? std::nullopt : std::optional(metric.suite));
      }
    };
    transaction_.copy_rows(
        "pawl.measurements (run_id, position, series_id, value, may_be_baseline, exact, unit, better, "
        "bound, samples, functions, tolerance, derived, margin, resolution, suite)",
        run_.results.size(), add);
  }

  Transaction& transaction_;
  const Run& run_;
  FunctionPacker functions_;
  SeriesOfRun& last_;
  SeriesOfRun own_;
  // The case's place and the metric's name, for each metric of each case.
  std::vector<std::pair<std::size_t, const std::string*>> series_keys_;
  int project_id_ = 0;
  int hardware_id_ = 0;
  int run_id_ = 0;
};

class Recording {
 public:
  explicit Recording(Database& database) : transaction_(database, Access::write) {}

  void add(const std::vector<Run>& runs) {
    for (const Run& run : runs) require_identity(run);
    lock_projects(transaction_, runs);
    for (const Run& run : runs) {
      // The first run is stored even after Ctrl-C, so that what was measured is kept.
      if (added_ > 0) throw_if_interrupted();
      if (find_ids(transaction_, "runs", {run_digest(run.project, run.id)}).front() != 0) continue;
      RunWriter(transaction_, run, last_).write();
      ++added_;
    }
  }

  std::size_t commit(bool is_private) {
    if (is_private) refresh_statistics(transaction_);
    transaction_.commit();
    return added_;
  }

 private:
  Transaction transaction_;
  SeriesOfRun last_;
  std::size_t added_ = 0;
};

}  // namespace

std::size_t Store::record(const std::vector<Run>& runs) {
  Recording recording(database());
  recording.add(runs);
  return recording.commit(session_->server != nullptr);
}

std::size_t Store::record_batches(const std::function<std::vector<Run>()>& next) {
  Recording recording(database());
  for (std::vector<Run> runs; !(runs = next()).empty(); runs.clear()) recording.add(runs);
  return recording.commit(session_->server != nullptr);
}

}  // namespace pawl::store
