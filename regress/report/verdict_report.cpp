#include "regress/report/verdict_report.h"

#include <fmt/core.h>
#include <algorithm>
#include <limits>
#include <span>

#include "core/text/text.h"
#include "regress/report/cell_text.h"
#include "regress/report/comment.h"
#include "regress/report/explanations.h"
#include "regress/report/groups.h"
#include "regress/report/operator_table.h"
#include "regress/report/table.h"
#include "regress/report/verdict_file.h"
#include "regress/report/wording.h"

namespace pawl::report {
namespace {

// More unchanged or inconclusive rows than this would push the headline off the screen.
constexpr std::size_t kMostQuietRows = 20;
constexpr std::size_t kTerminalColumns = 120;
// The worst rows show several functions, and later ones only their largest move.
constexpr std::size_t kFullyExplainedRows = 10;
constexpr std::size_t kMostFunctionsPrinted = 5;
constexpr std::size_t kMostOperators = 8;
constexpr std::size_t kFunctionNameBytes = 64;

bool is_quiet(const judge::Row* row) {
  return !needs_attention(*row) &&
         (row->verdict == judge::RowVerdict::unchanged || row->verdict == judge::RowVerdict::inconclusive);
}

enum class CaseLabels { in_rows, above_rows };

// Returns the title line, and then a line for each row. The case comes last, as labels are long and uneven.
std::vector<std::string> table_lines(const Lines& lines, bool with_hardware, CaseLabels labels) {
  Table table;
  for (const RowList& line : lines) {
    const judge::Row& row = *line.front();
    const auto of_one = [&](std::string cell) { return line.size() == 1 ? std::move(cell) : ""; };
    add_row(table, {{"", row.blocks        ? "FAIL"
                         : is_warning(row) ? "warn"
                                           : ""},
                    {"verdict", outcome_text(row)},
                    {"metric", metrics_text(line)},
                    numeric_field("base", of_one(value_text(row.metric, row.base, row.unit))),
                    numeric_field("head", of_one(value_text(row.metric, row.head, row.unit))),
                    numeric_field("change", changes_text(line)),
                    numeric_field("tol", row.cause ? "" : of_one(tolerance_text(row))),
                    numeric_field("detects", row.cause ? "" : of_one(detectable_text(row))),
                    {"evidence", row.cause ? "" : evidence_text(row)},
                    {"hardware", with_hardware ? row.hardware : ""},
                    {"case", labels == CaseLabels::in_rows ? cases_text(line, inline_text) : ""}});
  }
  drop_empty_columns(table);
  return non_empty_lines(render_table(table, Format::table));
}

std::string function_lines(const judge::Row& row, std::size_t most, const std::string& indent) {
  Table table{{numeric_column("move"), {"function"}, {"place"}}};
  for (const judge::FunctionChange& function :
       std::span(row.functions).first(std::min(most, row.functions.size()))) {
    table.rows.push_back(
        {move_text(function), brief_name(function.name, kFunctionNameBytes), place_text(function)});
  }
  const std::vector<std::string> lines = non_empty_lines(render_table(table, Format::table));
  std::string text;
  for (std::size_t i = 1; i < lines.size(); ++i) text += indent + lines[i] + '\n';
  return text;
}

std::string operator_lines(const judge::Row& row, std::size_t most, const std::string& indent) {
  std::string text;
  for (const std::string& line : non_empty_lines(render_table(operator_table(row, most), Format::table)))
    text += indent + line + '\n';
  return text;
}

// Returns each row with its derived metrics, note and functions below it. If the labels make a line too long,
// they go above their rows.
std::string terminal_rows(const Lines& rows, bool with_hardware) {
  std::vector<std::string> lines = table_lines(rows, with_hardware, CaseLabels::in_rows);
  const bool stacked = std::any_of(lines.begin(), lines.end(), [](const std::string& line) {
    return display_width(line) > kTerminalColumns;
  });
  if (stacked) {
    lines = table_lines(rows, with_hardware, CaseLabels::above_rows);
    for (std::string& line : lines) line.insert(0, "  ");
  }
  const std::string indent(lines[0].find("verdict") + 2, ' ');
  std::string text = lines[0] + '\n';
  std::string last_label;
  std::string last_note;
  std::size_t explained = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const judge::Row& row = *rows[i].front();
    if (const std::string label = cases_text(rows[i], inline_text);
        stacked && std::exchange(last_label, label) != label)
      text += printable(label) + '\n';
    text += lines[i + 1] + '\n';
    // A cause says more than its rows' rates and functions, and their common note is given once.
    const bool is_repeated = std::exchange(last_note, row.note) == row.note && row.cause;
    const bool is_brief = row.cause || rows[i].size() > 1;
    for (const std::string& detail : {is_brief ? "" : derived_text(row), is_repeated ? "" : trim(row.note)}) {
      if (!detail.empty()) text += indent + printable(detail) + '\n';
    }
    if (row.functions.empty() || (is_brief && (rows.size() > 1 || !has_operators(row)))) continue;
    const bool in_full = ++explained <= kFullyExplainedRows;
    if (!has_operators(row)) {
      text += function_lines(row, in_full ? kMostFunctionsPrinted : 1, indent);
    } else if (in_full || !is_quiet(&row)) {
      text += operator_lines(row, in_full ? kMostOperators : 1, indent);
    }
  }
  return text;
}

std::string terminal_report(const judge::Verdict& verdict) {
  RowList rows = worst_first(verdict);
  const std::optional<std::string> hardware = sole_hardware(verdict);
  const std::string place = hardware.value_or("").empty() ? "" : " on " + *hardware;
  std::string text =
      headline(verdict, rows) + '\n' + printable(sides_text(verdict, inline_text) + place) + '\n';
  for (const std::string& line : doubt_lines(verdict))
    text +=
        printable((verdict.outcome() == judge::Outcome::undecided ? "undecided: " : "note: ") + line) + '\n';
  for (const std::string& note : verdict.notes) text += printable("note: " + note) + '\n';

  RowList quiet;
  std::copy_if(rows.begin(), rows.end(), std::back_inserter(quiet), is_quiet);
  const bool folds = quiet.size() > kMostQuietRows;
  if (folds) std::erase_if(rows, is_quiet);
  const auto first_apart = std::stable_partition(rows.begin(), rows.end(),
                                                 [](const judge::Row* row) { return !stands_apart(*row); });
  const RowList apart(first_apart, rows.end());
  rows.erase(first_apart, rows.end());
  RowList unexplained = rows;
  for (const CauseGroup& group : take_cause_groups(unexplained))
    text += '\n' + cause_text(group) + terminal_rows(group.lines, !hardware);
  // The quiet rows come last, and are few.
  const auto first_quiet = std::ranges::find_if(unexplained, is_quiet);
  Lines lines = lines_by_family({unexplained.begin(), first_quiet});
  for (const judge::Row* row : std::span(first_quiet, unexplained.end())) lines.push_back({row});
  if (!lines.empty()) text += '\n' + terminal_rows(lines, !hardware);
  if (folds) text += fmt::format("\nNot shown: {}. --format csv lists every row.\n", count_text(quiet));
  if (!apart.empty())
    text += fmt::format("\n{}:\n{}", kApartTitle, terminal_rows(line_for_each(apart), !hardware));
  if (!verdict.summaries.empty()) text += fmt::format("\n{}:\n", kSummaryTitle);
  for (const std::string& line : summary_lines(verdict)) text += "  " + printable(line) + '\n';
  if (const std::vector<std::string> offered = accept_lines(verdict, rows); !offered.empty())
    text += fmt::format("\n{}\n{}\n", kAcceptSentence, join(offered, "\n"));
  return text;
}

std::string functions_text(const judge::Row& row) {
  std::vector<std::string> parts;
  parts.reserve(row.functions.size());
  for (const judge::FunctionChange& function : row.functions) {
    parts.push_back(
        has_operators(row)
            ? fmt::format("{} {} → {}", function.name, raw_number(function.base), raw_number(function.head))
            : trim(fmt::format("{} {} {}", function.name, move_text(function), place_text(function))));
  }
  return join(parts, "; ");
}

Fields raw_fields(const judge::Row& row) {
  return {{"name", row.id.name},
          {"params", params_json(row.id)},
          numeric_field("version", std::to_string(row.id.version)),
          {"hardware", row.hardware},
          {"metric", row.metric},
          {"unit", row.unit},
          {"better", kBetterWords.name(row.better)},
          numeric_field("base", raw_number(row.base)),
          numeric_field("head", raw_number(row.head)),
          numeric_field("change", raw_number(row.change)),
          numeric_field("interval_low", row.interval ? raw_number(row.interval->low) : ""),
          numeric_field("interval_high", row.interval ? raw_number(row.interval->high) : ""),
          numeric_field("tolerance", raw_number(row.tolerance)),
          {"evidence", judge::kEvidenceWords.name(row.evidence)},
          {"verdict", judge::kRowVerdictWords.name(row.verdict)},
          {"blocks", fmt::format("{}", row.blocks)},
          {"ignored", fmt::format("{}", row.ignored)},
          {"note", row.note},
          numeric_field("detectable", raw_number(row.detectable)),
          {"suite", row.suite},
          {"functions", functions_text(row)},
          {"cause", row.cause ? trim(row.cause->function + " " + cause_place(*row.cause)) : ""}};
}

}  // namespace

std::string render_verdict(const judge::Verdict& verdict, Format format) {
  if (format == Format::table) return terminal_report(verdict);
  if (format == Format::json) return verdict_file_text(verdict);
  if (format == Format::markdown) return verdict_markdown(verdict, std::numeric_limits<std::size_t>::max());
  Table table{columns_of(raw_fields(judge::Row()))};
  for (const judge::Row* row : worst_first(verdict)) add_row(table, raw_fields(*row));
  return render_table(table, Format::csv);
}

}  // namespace pawl::report
