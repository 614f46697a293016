// Renders a table for a terminal, or as Markdown, CSV or JSON.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/text/output_format.h"

namespace pawl::report {

struct Column {
  std::string title;
  // A numeric column is aligned right, and its figures are numbers in JSON. Any other text in it stays text.
  bool numeric = false;
};

[[nodiscard]] inline Column numeric_column(std::string title) {
  return {.title = std::move(title), .numeric = true};
}

// Cells hold plain text. A short row ends in empty cells.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

// A cell with its column's title, so that a wide table can name each column beside the value that fills it.
struct Field {
  const char* title = "";
  std::string cell;
  bool numeric = false;
};
using Fields = std::vector<Field>;

[[nodiscard]] Field numeric_field(const char* title, std::string cell);
[[nodiscard]] std::vector<Column> columns_of(const Fields& fields);
// A table that has no columns yet takes those of `fields`.
void add_row(Table& table, Fields fields);

// Returns whole lines, in which no cell can act as a control code, as markup or as a formula.
[[nodiscard]] std::string render_table(const Table& table, Format format);

// Takes a report piece by piece.
using TextSink = std::function<void(std::string_view)>;

// Renders more rows than should be in memory at once. CSV and JSON come out as one table. People get a new
// table for each block of rows, without that block's empty columns, and no table if there is no row.
class LongTable {
 public:
  LongTable(std::vector<Column> columns, Format format, TextSink sink)
      : block_{std::move(columns)}, format_(format), sink_(std::move(sink)) {}

  [[nodiscard]] bool is_for_people() const { return format_ == Format::table || format_ == Format::markdown; }
  void add(std::vector<std::string> row);
  void add(Fields fields);
  void finish();

 private:
  void write_block();

  Table block_;
  Format format_;
  TextSink sink_;
  bool has_begun_ = false;
};

void drop_empty_columns(Table& table);

// Returns the shortest digits that read back as `value`, for CSV and JSON, or empty text if the value is
// absent or not finite.
[[nodiscard]] std::string raw_number(std::optional<double> value);

}  // namespace pawl::report
