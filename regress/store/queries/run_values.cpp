#include "regress/store/queries/run_values.h"

#include <fmt/core.h>
#include <algorithm>

#include "regress/store/queries/loading.h"

namespace pawl::store {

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
