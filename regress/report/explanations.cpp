#include "regress/report/explanations.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/results/units.h"
#include "core/text/text.h"

namespace pawl::report {
namespace {

constexpr int kDeepestShown = 3;
constexpr std::size_t kSuiteBytes = 60;

// Returns the name without what lies inside more than `deepest` brackets.
std::string outer_levels(std::string_view name, int deepest) {
  std::string text;
  int depth = 0;
  bool in_operator = false;  // The signs of "operator<<" and "operator->" are no brackets.
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char byte = name[i];
    in_operator = (in_operator || name.substr(0, i).ends_with("operator")) &&
                  std::string_view("<>=-").find(byte) != std::string_view::npos;
    if (!in_operator && (byte == '>' || byte == ')')) --depth;
    if (depth <= deepest) {
      text += byte;
    } else if (!text.ends_with("…")) {
      text += "…";
    }
    if (!in_operator && (byte == '<' || byte == '(')) ++depth;
  }
  return text;
}

// Code that is inlined into a std::function, as a benchmark's is, takes the name of that wrapper. The first
// lambda in the name says where the code is from.
std::optional<std::string> wrapped_lambda(const std::string& name) {
  const std::size_t end = name.find("::{lambda");
  if (!name.starts_with("std::_Function_handler<") || end == std::string::npos) return std::nullopt;
  std::size_t start = end;
  for (int depth = 0; start > 0; --start) {
    const char byte = name[start - 1];
    if (depth == 0 && (byte == '<' || byte == ' ')) break;
    if (byte == '>' || byte == ')') ++depth;
    if (byte == '<' || byte == '(') --depth;
  }
  return "lambda in " + name.substr(start, end - start);
}

}  // namespace

std::string brief_name(const std::string& full_name, std::size_t max_bytes) {
  const std::string name = wrapped_lambda(full_name).value_or(full_name);
  std::string brief = name;
  for (int deepest = kDeepestShown; deepest >= 0 && brief.size() > max_bytes; --deepest) {
    brief = outer_levels(name, deepest);
  }
  return shorten(brief, max_bytes);
}

std::string move_text(const judge::FunctionChange& function) {
  const double move = function.head - function.base;
  return (move > 0 ? "+" : "") + format_value(move, "count");
}

std::string place_text(const judge::FunctionChange& function) {
  const std::string line = function.line > 0 ? fmt::format(":{}", function.line) : "";
  const char* presence = function.base == 0 ? " (new)" : function.head == 0 ? " (gone)" : "";
  return trim(function.file + line + presence);
}

std::vector<std::string> summary_lines(const judge::Verdict& verdict) {
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> means;
  for (const judge::SuiteSummary& summary : verdict.summaries) {
    std::vector<std::string>& parts = means[{summary.suite, summary.hardware}];
    parts.insert(summary.metric == "time" ? parts.begin() : parts.end(),
                 fmt::format("{} {} ({})", summary.metric, format_change(summary.change),
                             count_of(summary.cases, "case")));
  }
  const bool with_hardware = !sole_hardware(verdict);
  std::vector<std::string> lines;
  for (const auto& [key, parts] : means) {
    const auto& [suite, hardware] = key;
    const char* unnamed = means.rbegin()->first.first.empty() ? "overall" : "in no suite";
    lines.push_back(fmt::format("{}{}: {}", suite.empty() ? unnamed : shorten(suite, kSuiteBytes),
                                with_hardware && !hardware.empty() ? " on " + hardware : "",
                                join(parts, ", ")));
  }
  return lines;
}

std::vector<std::string> accept_lines(const judge::Verdict& verdict, const RowList& rows) {
  std::vector<std::string> lines;
  std::set<std::string> seen;
  const auto add = [&](const std::string& text) {
    std::string line = printable(text);
    const bool is_fence_or_blank = line.find_first_not_of("` ") == std::string::npos;
    if (!is_fence_or_blank && seen.insert(line).second) lines.push_back(std::move(line));
  };
  for (const judge::Doubt& doubt : verdict.doubts) add(doubt.accept_line);
  for (const judge::Row* row : rows) {
    if (row->blocks) add(row->accept_line);
  }
  return lines;
}

}  // namespace pawl::report
