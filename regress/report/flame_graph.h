// Draws differential flame graphs.
#pragma once

#include <string>

#include "regress/report/wording.h"

namespace pawl::report {

// Returns one SVG file with a graph for each of the rows that has flames, or empty text if none has. The file
// needs no script and no other file.
[[nodiscard]] std::string flame_graphs(const RowList& rows);

}  // namespace pawl::report
