// Gathers rows by cause and by family, so that a report stays short however many cases a change touches.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "regress/report/wording.h"

namespace pawl::report {

// Each line of a short table stands for one row or for several.
using Lines = std::vector<RowList>;

struct CauseGroup {
  const judge::Cause* cause = nullptr;
  RowList rows;
  Lines lines;  // There are only a few lines, and together they hold every row.
};

// Moves the rows that have a cause into groups. Rows, groups and lines keep their order.
[[nodiscard]] std::vector<CauseGroup> take_cause_groups(RowList& rows);
[[nodiscard]] Lines line_for_each(const RowList& rows);
// Gives each row its own line, except that the like rows of a large family share one.
[[nodiscard]] Lines lines_by_family(const RowList& rows);

// Puts users' text into a sentence.
using Quote = std::function<std::string(std::string_view)>;

// Returns the case, "BM_Sort, 25 cases" or "25 cases of 3 families".
[[nodiscard]] std::string cases_text(const RowList& rows, const Quote& quote);
// Returns the change of one row, or "+4.1% to +9.0%".
[[nodiscard]] std::string changes_text(const RowList& rows);
// Returns "time", or "time, instructions".
[[nodiscard]] std::string metrics_text(const RowList& rows);

// Returns "BM_Sort, 25 cases, +4.1% to +9.0%, in `function`".
[[nodiscard]] std::string group_title(const CauseGroup& group, const std::string& function,
                                      const Quote& quote);
// Returns the sentences that follow the title, as one line. It may be empty.
[[nodiscard]] std::string cause_details(const judge::Cause& cause, const Quote& quote);
// Returns the title and the details as lines for a terminal.
[[nodiscard]] std::string cause_text(const CauseGroup& group);
// Returns "src/dot.h:12".
[[nodiscard]] std::string cause_place(const judge::Cause& cause);

}  // namespace pawl::report
