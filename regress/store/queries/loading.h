// Reads stored runs back.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/results/run.h"
#include "regress/store/postgres/database.h"

namespace pawl::store {

// A whole stored run, or one of its cases.
struct Pick {
  int run = 0;
  std::optional<int> position;
};

// Runs come in the order of their first picks, and cases in their run's order. Picks must not overlap.
[[nodiscard]] std::vector<Run> load_runs(Transaction& transaction, const std::vector<Pick>& picks);

// Sets `tolerance` and `derived` of each metric from one stored measurement. A key is the ids of that
// measurement's run and series.
void load_declarations(Transaction& transaction, const std::map<std::pair<int, int>, Metric*>& metrics);

// Reads the fields name, params and version.
[[nodiscard]] CaseId read_case(ResultRow& row);
[[nodiscard]] Status read_status(ResultRow& row);
// Reads the fields unit, better and exact.
[[nodiscard]] Metric read_kind(ResultRow& row);

}  // namespace pawl::store
