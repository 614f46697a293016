// Escapes users' text for each place where it is shown.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "regress/report/table.h"

namespace pawl::report {

// Works like `printable` for text that does not start a line, where `::name` is harmless and stays.
[[nodiscard]] std::string inline_text(std::string_view text);
// Returns how many terminal columns valid UTF-8 takes.
[[nodiscard]] std::size_t display_width(const std::string& text);

// A cell of the kind `figure` may hold a number. If it holds anything else, it is escaped like text.
enum class CellKind { text, figure };

[[nodiscard]] std::string csv_cell(std::string_view text, CellKind kind);

// Returns Markdown in which nothing is a mention, a link, markup or HTML. Blank text gives empty text.
[[nodiscard]] std::string code_span(std::string_view text);
// Returns a code span that is safe in a table. A figure such as "4.10 ms" stays bare.
[[nodiscard]] std::string markdown_cell(std::string_view text, CellKind kind);
// Returns a table's line, from cells that are already Markdown.
[[nodiscard]] std::string markdown_row(const std::vector<std::string>& cells);
[[nodiscard]] std::string markdown_header(const std::vector<Column>& columns);

}  // namespace pawl::report
