#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/text/output_format.h"

namespace pawl::report {

struct Column {
  std::string title;
  // Its cells are figures: aligned right, and numbers in JSON. Any other text in it stays text.
  bool numeric = false;
};

// Cells hold plain text. A short row ends in empty cells.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

// Whole lines, in which no cell can act as a control code, as markup or as a formula.
[[nodiscard]] std::string render_table(const Table& table, Format format);

void drop_empty_columns(Table& table);

// The shortest digits that read back as `value`, for CSV and JSON. Empty if it is absent or not finite.
[[nodiscard]] std::string raw_number(std::optional<double> value);

}  // namespace pawl::report
