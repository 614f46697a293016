#include "regress/store/admin/pruning.h"

#include <fmt/core.h>
#include <map>
#include <set>

#include "core/error.h"
#include "core/process/interrupt.h"
#include "regress/report/alert_file.h"
#include "regress/store/admin/catalog.h"
#include "regress/store/locks.h"

namespace pawl::store {
namespace {

class Pruner {
 public:
  Pruner(Transaction& transaction, const std::string& project, const PruneRules& rules)
      : transaction_(transaction),
        project_(project),
        rules_(rules),
        project_id_(find_project(transaction, project)) {}

  std::vector<PrunedRun> prune() {
    std::vector<PrunedRun> runs = choose();
    for (PrunedRun& run : runs) {
      throw_if_interrupted();
      count(run);
      if (!rules_.dry_run && loses_something(run)) drop(run);
    }
    std::erase_if(runs, [](const PrunedRun& run) { return !loses_something(run); });
    if (!rules_.dry_run && !runs.empty()) {
      transaction_.lock(recording_lock(project_));
      transaction_.lock(alert_lock(project_id_));
      require_still_unneeded(runs);
      drop_headers(runs);
    }
    return runs;
  }

 private:
  static bool loses_something(const PrunedRun& run) { return run.is_whole || run.samples > 0; }

  // Closed alerts count too, as their issues and pages still point to their commits.
  std::vector<std::string> commits_of_alerts() {
    std::set<std::string> commits;
    for (ResultRow& row :
         transaction_.query("SELECT document FROM pawl.alerts WHERE project_id = $1::integer", project_id_)) {
      const judge::Alert alert = report::parse_alert(row.text(), "a stored alert");
      commits.insert({alert.good, alert.bad, alert.commit});
      for (const judge::LevelChange& change : alert.changes)
        commits.insert({change.good, change.bad, change.recovered_at});
    }
    return {commits.begin(), commits.end()};
  }

  // A verdict on a commit reads all of its clean runs, so they go together or not at all.
  std::vector<PrunedRun> choose() {
    constexpr const char* kSql = R"(
        WITH aged AS (
          SELECT id, name, commit, time, pr, dirty AND $5::boolean AS goes_alone,
                 time < $3::timestamptz AND (pr IS NOT NULL OR dirty AND $5) AS expired
          FROM pawl.runs WHERE project_id = $1::integer AND commit NOT IN (SELECT unnest($2::text[]))
        ), judged AS (
          SELECT *, expired AND (goes_alone OR bool_and(expired) OVER (PARTITION BY commit)) AS goes FROM aged
        ), newest AS (
          SELECT DISTINCT ON (hardware_id, branch) commit FROM pawl.baseline_runs WHERE project_id = $1
          ORDER BY hardware_id, branch, time DESC, id DESC
        )
        SELECT name, commit, timestamptz_send(time), pr, goes, id FROM judged
        WHERE goes OR time < $4::timestamptz AND commit NOT IN (TABLE newest)
        ORDER BY time, id)";
    std::vector<PrunedRun> runs;
    for (ResultRow& row :
         transaction_.query(kSql, project_id_, ArrayParameter(SqlType::text, commits_of_alerts()),
                            rules_.runs_before, rules_.samples_before, rules_.dirty_too)) {
      PrunedRun& run = runs.emplace_back(PrunedRun{project_, row.text(), row.text(), row.time(),
                                                   row.optional(&ResultRow::integer), row.boolean()});
      run.row_id = row.integer();
    }
    return runs;
  }

  void count(PrunedRun& run) {
    constexpr const char* kSql = R"(
        SELECT count(*) FILTER (WHERE $2::boolean OR samples IS NOT NULL), coalesce(sum(cardinality(samples)), 0)
        FROM pawl.measurements WHERE run_id = $1::integer)";
    ResultRow row = transaction_.query(kSql, run.row_id, run.is_whole).front();
    run.measurements = std::stoll(row.text());
    run.samples = std::stoll(row.text());
  }

  void drop(const PrunedRun& run) {
    if (!run.is_whole) {
      transaction_.query(
          "UPDATE pawl.measurements SET samples = NULL WHERE run_id = $1::integer AND samples IS NOT NULL",
          run.row_id);
      return;
    }
    for (const char* table : {"measurements", "results"})
      transaction_.query(fmt::format("DELETE FROM pawl.{} WHERE run_id = $1::integer", table), run.row_id);
  }

  // The choice is made again, because new runs and alerts may have come while the rows were deleted.
  void require_still_unneeded(const std::vector<PrunedRun>& dropped) {
    std::map<int, bool> allowed;
    for (const PrunedRun& run : choose()) allowed.emplace(run.row_id, run.is_whole);
    for (const PrunedRun& run : dropped) {
      const auto found = allowed.find(run.row_id);
      if (found != allowed.end() && (found->second || !run.is_whole)) continue;
      throw EnvironmentError(fmt::format(
          "a new run or alert needs the run {} of {}, so nothing of that project was dropped; prune again",
          run.id, project_));
    }
  }

  // The cases and the hardware that no other run has go with the runs, or they would still be listed.
  void drop_headers(const std::vector<PrunedRun>& dropped) {
    ArrayParameter ids(SqlType::integer);
    for (const PrunedRun& run : dropped) {
      if (run.is_whole) ids.add(run.row_id);
    }
    if (ids.size() == 0) return;
    transaction_.query("DELETE FROM pawl.runs WHERE id = ANY ($1::integer[])", ids);
    transaction_.query(R"(
        WITH gone_cases AS (
          DELETE FROM pawl.cases WHERE project_id = $1::integer
            AND NOT EXISTS (SELECT FROM pawl.results WHERE case_id = cases.id OFFSET 0) RETURNING id
        ), gone_hardware AS (
          DELETE FROM pawl.hardware WHERE project_id = $1
            AND NOT EXISTS (SELECT FROM pawl.runs WHERE hardware_id = hardware.id) RETURNING id
        )
        DELETE FROM pawl.series WHERE case_id IN (TABLE gone_cases) OR hardware_id IN (TABLE gone_hardware))",
                       project_id_);
  }

  Transaction& transaction_;
  const std::string& project_;
  const PruneRules& rules_;
  int project_id_;
};

}  // namespace

std::vector<PrunedRun> prune_project(Store& store, const std::string& project, const PruneRules& rules) {
  Transaction transaction(store.database(), rules.dry_run ? Access::read : Access::write);
  transaction.allow_long_work();
  if (!rules.dry_run) transaction.lock(kMigrationLock);
  std::vector<PrunedRun> pruned = Pruner(transaction, project, rules).prune();
  transaction.commit();
  return pruned;
}

void reclaim_space(Store& store) {
  std::vector<TableLayout> tables;
  {
    Transaction transaction(store.database(), Access::read);
    tables = read_tables(transaction);
  }
  for (const TableLayout& table : tables) {
    throw_if_interrupted();
    store.database().vacuum(table.path());
  }
}

}  // namespace pawl::store
