#include "regress/report/operator_table.h"

#include <fmt/core.h>
#include <cmath>

#include "core/results/units.h"
#include "core/text/text.h"

namespace pawl::report {
namespace {

constexpr std::size_t kOperatorNameBytes = 56;

std::vector<std::string> cells_of(const judge::FunctionChange& times, const std::string& unit) {
  const auto time = [&](double value) { return value > 0 ? format_value(value, unit) : ""; };
  const double move = times.head - times.base;
  const char* sign = move > 0 ? "+" : move < 0 ? "-" : "";
  const char* presence = times.base == 0 ? "new" : "gone";
  return {shorten(times.name, kOperatorNameBytes), time(times.base), time(times.head),
          sign + time(std::abs(move)),
          times.base > 0 && times.head > 0 ? format_change(times.head / times.base - 1) : presence};
}

}  // namespace

Table operator_table(const judge::Row& row, std::size_t most) {
  Table table{{{"operator"},
               numeric_column("base"),
               numeric_column("head"),
               numeric_column("move"),
               numeric_column("change")}};
  const std::size_t shown = row.functions.size() <= most + 1 ? row.functions.size() : most;
  judge::FunctionChange others{fmt::format("({} more)", row.functions.size() - shown)};
  for (const judge::FunctionChange& times : row.functions) {
    if (table.rows.size() < shown) {
      table.rows.push_back(cells_of(times, row.unit));
    } else {
      others.base += times.base;
      others.head += times.head;
    }
  }
  if (shown < row.functions.size()) table.rows.push_back(cells_of(others, row.unit));
  return table;
}

}  // namespace pawl::report
