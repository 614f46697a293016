#include "regress/report/table.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/text/json.h"
#include "core/text/text.h"
#include "regress/report/cell_text.h"

namespace pawl::report {
namespace {

using Cells = std::vector<std::string>;

// One huge name must not pad every other row to its length.
constexpr std::size_t kWidestColumn = 120;

template <typename Convert>
Cells convert_cells(const Table& table, const Cells& row, Convert convert) {
  Cells cells(table.columns.size());
  for (std::size_t i = 0; i < std::min(row.size(), cells.size()); ++i) {
    if (!row[i].empty())
      cells[i] = convert(row[i], table.columns[i].numeric ? CellKind::figure : CellKind::text);
  }
  return cells;
}

template <typename Convert>
std::vector<Cells> titles_and_rows(const Table& table, Convert convert) {
  std::vector<Cells> lines(1);
  for (const Column& column : table.columns) lines[0].push_back(convert(column.title, CellKind::text));
  for (const Cells& row : table.rows) lines.push_back(convert_cells(table, row, convert));
  return lines;
}

std::string aligned(const Table& table) {
  const std::vector<Cells> lines =
      titles_and_rows(table, [](const std::string& cell, CellKind) { return inline_text(cell); });
  std::vector<std::size_t> widths(table.columns.size());
  for (const Cells& cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::size_t width = display_width(cells[i]);
      if (width <= kWidestColumn) widths[i] = std::max(widths[i], width);
    }
  }
  std::string text;
  for (Cells cells : lines) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::size_t padding = widths[i] - std::min(widths[i], display_width(cells[i]));
      cells[i].insert(table.columns[i].numeric ? 0 : cells[i].size(), padding, ' ');
    }
    std::string line = printable(join(cells, "  "));
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + '\n';
  }
  return text;
}

std::string markdown(const Table& table) {
  std::string text = markdown_header(table.columns);
  for (const Cells& row : table.rows) text += markdown_row(convert_cells(table, row, markdown_cell));
  return text;
}

std::string csv_line(const Cells& cells) {
  // Readers skip a blank line, so a lone empty cell is quoted.
  return (cells.size() == 1 && cells[0].empty() ? "\"\"" : join(cells, ",")) + '\n';
}

std::string csv_titles(const Table& table) { return csv_line(titles_and_rows({table.columns}, csv_cell)[0]); }

std::string csv_rows(const Table& table) {
  std::string text;
  for (const Cells& row : table.rows) text += csv_line(convert_cells(table, row, csv_cell));
  return text;
}

nlohmann::ordered_json json_cell(const std::string& cell, bool numeric) {
  if (cell.empty()) return nullptr;
  const std::optional<double> number = numeric ? parse_number(cell) : std::nullopt;
  return number ? json_number(number) : nlohmann::ordered_json(cell);
}

std::string json_rows(const Table& table) {
  Cells objects;
  for (Cells row : table.rows) {
    row.resize(table.columns.size());
    auto object = json_object(row.size());
    for (std::size_t i = 0; i < row.size(); ++i) {
      object[table.columns[i].title] = json_cell(row[i], table.columns[i].numeric);
    }
    objects.push_back(dump_json(object));
  }
  return join(objects, ",\n ");
}

}  // namespace

Field numeric_field(const char* title, std::string cell) {
  return {.title = title, .cell = std::move(cell), .numeric = true};
}

std::vector<Column> columns_of(const Fields& fields) {
  std::vector<Column> columns;
  columns.reserve(fields.size());
  for (const Field& field : fields) columns.push_back({field.title, field.numeric});
  return columns;
}

void add_row(Table& table, Fields fields) {
  if (table.columns.empty()) table.columns = columns_of(fields);
  Cells& row = table.rows.emplace_back();
  row.reserve(fields.size());
  for (Field& field : fields) row.push_back(std::move(field.cell));
}

std::string render_table(const Table& table, Format format) {
  if (format == Format::json) return "[" + json_rows(table) + "]\n";
  if (format == Format::markdown) return markdown(table);
  if (format == Format::csv) return csv_titles(table) + csv_rows(table);
  return aligned(table);
}

void LongTable::add(Cells row) {
  constexpr std::size_t kRowsPerBlock = 20'000;
  if (block_.rows.size() == kRowsPerBlock) write_block();
  block_.rows.push_back(std::move(row));
}

void LongTable::add(Fields fields) {
  if (block_.columns.empty()) block_.columns = columns_of(fields);
  Cells row;
  row.reserve(fields.size());
  for (Field& field : fields) row.push_back(std::move(field.cell));
  add(std::move(row));
}

void LongTable::write_block() {
  Table block{block_.columns, std::exchange(block_.rows, {})};
  const bool is_first = !std::exchange(has_begun_, true);
  if (format_ == Format::json) return sink_((is_first ? "[" : ",\n ") + json_rows(block));
  if (format_ == Format::csv) return sink_((is_first ? csv_titles(block) : "") + csv_rows(block));
  drop_empty_columns(block);
  if (!block.rows.empty()) sink_((is_first ? "" : "\n") + render_table(block, format_));
}

void LongTable::finish() {
  write_block();
  if (format_ == Format::json) sink_("]\n");
}

void drop_empty_columns(Table& table) {
  for (Cells& row : table.rows) row.resize(table.columns.size());
  for (std::size_t i = table.columns.size(); i-- > 0;) {
    const auto is_empty = [i](const Cells& row) { return row[i].empty(); };
    if (!std::all_of(table.rows.begin(), table.rows.end(), is_empty)) continue;
    table.columns.erase(table.columns.begin() + i);
    for (Cells& row : table.rows) row.erase(row.begin() + i);
  }
}

std::string raw_number(std::optional<double> value) {
  return value && std::isfinite(*value) ? dump_json(json_number(value)) : "";
}

}  // namespace pawl::report
