// Reads stored runs back, whole or only their values.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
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

// Loads runs without their results, in the order of `ids`.
[[nodiscard]] std::vector<Run> load_run_headers(Transaction& transaction, const std::vector<int>& ids);

// `run` is a place among the runs asked for. The values are keyed by their series' ids, and share `kind`'s
// unit, direction and exactness.
using RunValuesSink = std::function<void(std::size_t run, const Metric& kind, const KeyedNumbers& values)>;

// Passes `sink` the values that may be a baseline, in the order of `runs`. A run's rows lie together, so this
// reads far fewer pages than the same values would take series by series.
void read_run_values(Transaction& transaction, std::span<const int> runs, const RunValuesSink& sink);

// Sets `tolerance` and `derived` of each metric from one stored measurement. A key is the ids of that
// measurement's run and series.
void load_declarations(Transaction& transaction, const std::map<std::pair<int, int>, Metric*>& metrics);

// Undoes FunctionPacker::pack of recording.cpp.
[[nodiscard]] std::vector<FunctionCost> unpack_functions(const std::vector<double>& numbers,
                                                         const std::vector<std::string>& names);

// Reads the fields name, params and version.
[[nodiscard]] CaseId read_case(ResultRow& row);
[[nodiscard]] Status read_status(ResultRow& row);
// Reads the fields unit, better and exact.
[[nodiscard]] Metric read_kind(ResultRow& row);

}  // namespace pawl::store
