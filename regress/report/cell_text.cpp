#include "regress/report/cell_text.h"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <set>

#include "core/text/encoding.h"
#include "core/text/text.h"

namespace pawl::report {
namespace {

// GitHub's parser takes a longer run of backticks for plain text.
constexpr std::size_t kLongestFence = 80;

constexpr std::string_view kUnitLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ/";

bool made_of(std::string_view text, std::string_view bytes) {
  return text.find_first_not_of(bytes) == std::string_view::npos;
}

// Words that are all letters or all digits and signs cannot spell a link, a mention or a reference.
bool is_inert(const std::string& text) {
  const std::vector<std::string> words = split(text, ' ');
  return std::all_of(words.begin(), words.end(), [](const std::string& word) {
    return made_of(word, kUnitLetters) || made_of(word, "0123456789.,+-ex%±");
  });
}

// Returns the length of the shortest run of backticks that the text does not hold.
std::size_t fence_length(std::string_view text) {
  std::set<std::size_t> runs;
  for (std::size_t start = text.find('`'); start != std::string_view::npos;) {
    const std::size_t end = std::min(text.find_first_not_of('`', start), text.size());
    runs.insert(end - start);
    start = text.find('`', end);
  }
  std::size_t length = 1;
  while (runs.contains(length)) ++length;
  return length;
}

bool starts_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  return first != std::string_view::npos && made_of(text.substr(first, 1), "=+-@\t\r\n");
}

}  // namespace

std::string inline_text(std::string_view text) { return printable(std::string(".").append(text)).substr(1); }

std::size_t display_width(const std::string& text) {
  if (is_ascii(text)) return text.size();
  static const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto previous = uselocale(utf8);
  std::size_t width = 0;
  for (std::size_t at = 0; at < text.size();) {
    std::mbstate_t state{};
    wchar_t character = 0;
    const std::size_t length = std::mbrtowc(&character, &text[at], text.size() - at, &state);
    const bool decoded = length >= 1 && length <= 4;
    const int columns = decoded ? wcwidth(character) : 1;
    width += columns < 0 ? 1 : columns;
    at += decoded ? length : 1;
  }
  uselocale(previous);
  return width;
}

std::string csv_cell(std::string_view text, CellKind kind) {
  std::string cell = valid_utf8(text);
  const std::string_view number = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
  if (starts_formula(cell) && !(kind == CellKind::figure && parse_number(number))) cell.insert(0, "'");
  const auto needs_quotes = [](char byte) {
    return byte == ',' || byte == '"' || byte == '\r' || byte == '\n';
  };
  if (std::ranges::none_of(cell, needs_quotes)) return cell;
  std::string quoted = "\"";
  for (const char byte : cell) quoted.append(byte == '"' ? 2 : 1, byte);
  return quoted + '"';
}

std::string code_span(std::string_view text) {
  std::string content = inline_text(text);
  if (made_of(content, " ")) return {};
  if (fence_length(content) > kLongestFence) std::replace(content.begin(), content.end(), '`', '\'');
  const std::string fence(fence_length(content), '`');
  // A Markdown parser strips one space from each side of a code span.
  const bool padded = content.front() == ' ' || content.front() == '`' || content.back() == '`';
  return padded ? fence + ' ' + content + ' ' + fence : fence + content + fence;
}

std::string markdown_cell(std::string_view text, CellKind kind) {
  const std::string content = inline_text(text);
  return kind == CellKind::figure && is_inert(content) ? content
                                                       : join(split(code_span(content), '|'), "\\|");
}

std::string markdown_row(const std::vector<std::string>& cells) { return "| " + join(cells, " | ") + " |\n"; }

std::string markdown_header(const std::vector<Column>& columns) {
  std::vector<std::string> titles;
  std::vector<std::string> rules;
  for (const Column& column : columns) {
    titles.push_back(markdown_cell(column.title, CellKind::figure));
    rules.emplace_back(column.numeric ? "--:" : "---");
  }
  return markdown_row(titles) + markdown_row(rules);
}

}  // namespace pawl::report
