#include "runner/formats/embedded_json.h"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "core/text/text.h"

namespace pawl::runner {
namespace {

constexpr std::string_view kJsonBlanks = " \t\n";
// github-action-benchmark's data.js starts with this text.
constexpr std::string_view kAssignment = "window.BENCHMARK_DATA";

// Data starts with `{"` or `[{`, unlike a log line such as "[ 50%] Building".
bool starts_document(std::string_view text) {
  if (text[0] != '{' && text[0] != '[') return false;
  const std::size_t next = text.find_first_not_of(kJsonBlanks, 1);
  return next == npos || text[next] == (text[0] == '{' ? '"' : '{');
}

// Returns the length up to the bracket that closes the first one, or npos if none does.
std::size_t balanced_length(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    if (in_string && letter == '\\')
      ++i;
    else if (letter == '"')
      in_string = !in_string;
    else if (in_string)
      continue;
    else if (letter == '{' || letter == '[')
      ++depth;
    else if ((letter == '}' || letter == ']') && --depth == 0)
      return i + 1;
  }
  return npos;
}

bool holds_any(std::string_view document, const std::vector<std::string_view>& keys) {
  return std::ranges::any_of(keys, [&](std::string_view key) {
    // memmem is faster here than string_view::find, which would stop at every quote.
    const std::string quoted = fmt::format("\"{}\"", key);
    return memmem(document.data(), document.size(), quoted.data(), quoted.size()) != nullptr;
  });
}

// Appends `text` to `part` and only its line breaks to `other`, so that both keep their line numbers.
void move_keeping_lines(std::string_view text, std::string& part, std::string& other) {
  part += text;
  other.append(std::count(text.begin(), text.end(), '\n'), '\n');
}

}  // namespace

bool starts_as_results(std::string_view text, const std::vector<std::string_view>& keys) {
  // Past Google Benchmark's context and pytest-benchmark's description of the machine.
  constexpr std::size_t kBytesLookedAt = 65536;
  return !text.empty() && starts_document(text) && holds_any(text.substr(0, kBytesLookedAt), keys);
}

EmbeddedJson separate_json(std::string_view text, const std::vector<std::string_view>& keys) {
  EmbeddedJson found;
  std::size_t moved = 0;
  bool is_whole = true;
  for (std::size_t start = text.find_first_not_of(kJsonBlanks); start != npos;) {
    const std::size_t line_start = start;
    if (text.substr(start).starts_with(kAssignment)) start = std::min(text.find('{', start), text.size() - 1);
    if (!starts_document(text.substr(start))) {
      start = text.find_first_not_of(kJsonBlanks, text.find('\n', start));
      continue;
    }
    const std::size_t length = balanced_length(text.substr(start));
    const std::string_view document = text.substr(start, length);
    std::size_t end = start + document.size();
    // A document that never closes and follows results is taken for results that were cut short, even if it
    // shows none of the keys.
    if (holds_any(document, keys) || start != line_start || (length == npos && found.count > 0)) {
      // A bracket closed too early leaves the rest of the data behind, which must not go unnoticed.
      const std::size_t next = text.find_first_not_of(kJsonBlanks, end);
      if (next != npos && std::string_view(",]}").find(text[next]) != npos) end = text.size();
      is_whole = end - start == length;
      move_keeping_lines(text.substr(moved, start - moved), found.rest, found.json);
      if (found.count++ > 0) found.json += ',';
      move_keeping_lines(text.substr(start, end - start), found.json, found.rest);
      moved = end;
    }
    start = text.find_first_not_of(kJsonBlanks, end);
  }
  found.rest += text.substr(moved);
  if (found.count > 1) found.json.insert(0, "[").append(is_whole ? "]" : "");
  return found;
}

}  // namespace pawl::runner
