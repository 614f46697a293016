// Users' text, made harmless for each place where it is shown.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "regress/report/table.h"

namespace pawl::report {

// As `printable`, for text that does not start a line, so that `::name` is left as it is.
[[nodiscard]] std::string inline_text(std::string_view text);
// The terminal columns that valid UTF-8 takes.
[[nodiscard]] std::size_t display_width(const std::string& text);

[[nodiscard]] std::string csv_cell(std::string_view text, bool numeric);

// Markdown in which nothing is a mention, a link, markup or HTML. Blank text gives nothing.
[[nodiscard]] std::string code_span(std::string_view text);
// A code span for a table; in a numeric column, a figure such as "4.10 ms" stays bare.
[[nodiscard]] std::string markdown_cell(std::string_view text, bool numeric);
// A table's line, from cells that are already Markdown.
[[nodiscard]] std::string markdown_row(const std::vector<std::string>& cells);
[[nodiscard]] std::string markdown_header(const std::vector<Column>& columns);

}  // namespace pawl::report
