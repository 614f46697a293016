// Makes a table of the time per operator on both sides.
#pragma once

#include <cstddef>

#include "regress/judge/verdict.h"
#include "regress/report/table.h"

namespace pawl::report {

// Whether the row's `functions` are the operators of a time, and not the functions of a count.
[[nodiscard]] inline bool has_operators(const judge::Row& row) {
  return row.metric == "time" && !row.functions.empty();
}

// Lists the `most` operators that moved furthest, and then the sum of the others.
[[nodiscard]] Table operator_table(const judge::Row& row, std::size_t most);

}  // namespace pawl::report
