// Reads the results of some cases across many runs, a few runs at a time.
#include <algorithm>

#include "core/process/interrupt.h"
#include "regress/store/queries/identity.h"
#include "regress/store/queries/loading.h"
#include "regress/store/queries/spellings.h"
#include "regress/store/store.h"

namespace pawl::store {
namespace {

ArrayParameter matching_cases(Transaction& transaction, const HistoryQuery& query,
                              const Spellings& spellings) {
  ArrayParameter ids(SqlType::integer);
  for (ResultRow& row :
       transaction.query("SELECT name, params, version, id FROM pawl.cases WHERE project_id = $1::integer",
                         find_project(transaction, query.project))) {
    if (matches_any(query.globs, spellings.current(read_case(row)), spellings)) ids.add(row.integer());
  }
  return ids;
}

std::vector<Pick> picks_of(Transaction& transaction, const std::vector<int>& runs,
                           const ArrayParameter& cases) {
  constexpr const char* kSql = R"(
      SELECT run_id, position FROM unnest($2::integer[]) AS given (id),
           LATERAL (SELECT run_id, position FROM pawl.results
                    WHERE case_id = given.id AND run_id = ANY ($1::integer[]) OFFSET 0) AS result
           JOIN unnest($1) WITH ORDINALITY AS wanted (run_id, place) USING (run_id)
      ORDER BY place, position)";
  std::vector<Pick> picks;
  for (ResultRow& row : transaction.query(kSql, ArrayParameter(SqlType::integer, runs), cases))
    picks.push_back({.run = row.integer(), .position = row.integer()});
  return picks;
}

void keep_only_metric(Run& run, const std::string& metric) {
  for (CaseResult& result : run.results)
    std::erase_if(result.metrics, [&](const auto& entry) { return entry.first != metric; });
  std::erase_if(run.results, [](const CaseResult& result) { return result.metrics.empty(); });
}

}  // namespace

void Store::visit_results(const HistoryQuery& query, const std::vector<int>& runs,
                          const std::function<void(const Run&)>& visit) {
  constexpr std::size_t kResultsAtOnce = 10'000;
  std::optional<Transaction> transaction(std::in_place, database(), Access::read);
  const Spellings spellings = read_spellings(*transaction, query.project);
  const ArrayParameter cases = matching_cases(*transaction, query, spellings);
  if (cases.size() == 0) return;
  const std::size_t runs_at_once = kResultsAtOnce / cases.size() + 1;
  for (std::size_t first = 0; first < runs.size(); first += runs_at_once) {
    throw_if_interrupted();
    const std::vector<int> batch(runs.begin() + first,
                                 runs.begin() + std::min(first + runs_at_once, runs.size()));
    transaction.emplace(database(), Access::read);
    std::vector<Pick> picks(batch.size());
    std::ranges::transform(batch, picks.begin(), [](int run) { return Pick{run}; });
    if (!query.globs.empty()) picks = picks_of(*transaction, batch, cases);
    std::vector<Run> loaded = spellings.applied_to(load_runs(*transaction, picks));
    // The visitor may wait for a pager, and the server ends a transaction that stands idle.
    transaction.reset();
    for (Run& run : loaded) {
      aliases_.apply(run.hardware);
      if (query.metric) keep_only_metric(run, *query.metric);
      if (!run.results.empty()) visit(run);
    }
  }
}

}  // namespace pawl::store
