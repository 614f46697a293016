// CSV: results, histories, and expected results with their rewriting.
#include <algorithm>
#include <cmath>
#include <functional>

#include "regress/judge/steps/expected_csv.h"
#include "runner/formats/expected_update.h"
#include "runner/formats/formats.h"
#include "runner/formats/readers/pytorch_csv.h"
#include "runner/formats/series_csv.h"
#include "tests/fuzz/round_trips.h"
#include "tests/fuzz/target.h"

namespace pawl::fuzz {
namespace {

void read_history(const std::string& bytes) {
  for (const runner::CsvSeries& series : runner::parse_series_csv(decode_text(bytes), kInput)) {
    const std::vector<std::int64_t>& indexes = series.indexes;
    require(!series.name.empty() && !indexes.empty(), "a series has a name and a point");
    require(indexes.size() == series.values.size(), "each index has a value");
    require(std::adjacent_find(indexes.begin(), indexes.end(), std::greater_equal()) == indexes.end(),
            "indexes rise");
    for (const double value : series.values) require(std::isfinite(value), "values are finite");
  }
}

void read_and_update_expected(const std::string& bytes) {
  constexpr double kNewValue = 1234.5;
  const std::string text = decode_text(bytes);
  static_cast<void>(runner::holds_expected_results(text));
  const std::vector<ExpectedResult> rows = runner::read_expected_results(text, kInput);
  const Run run{.results = {{.id = rows.front().id}}};
  require(judge::judge_expected(rows, {run}, {}).rows.size() >= rows.size(), "each expected row is judged");
  const std::string updated =
      runner::with_expected_values(bytes, kInput, {{0, 7}, {rows.size() - 1, kNewValue}});
  const std::vector<ExpectedResult> again = read_back(updated, [](const std::string& own) {
    return runner::read_expected_results(decode_text(own), kInput);
  });
  require(again.size() == rows.size() && again.back().value == (rows.size() == 1 ? 7 : kNewValue),
          "an update keeps the rows, and sets their values");
}

}  // namespace

Parsers tables_parsers() {
  return {{'r', read_results}, {'h', read_history}, {'e', read_and_update_expected}};
}

}  // namespace pawl::fuzz
