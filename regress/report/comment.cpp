#include "regress/report/comment.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <span>

#include "core/git/repository.h"
#include "core/text/text.h"
#include "regress/report/cell_text.h"
#include "regress/report/dashboard_links.h"
#include "regress/report/explanations.h"
#include "regress/report/groups.h"
#include "regress/report/operator_table.h"
#include "regress/report/sparkline.h"
#include "regress/report/wording.h"

namespace pawl::report {
namespace {

// Users' text is cut to these lengths before it is escaped, so that no one row can crowd out the others.
constexpr std::size_t kNameBytes = 120;
constexpr std::size_t kTextBytes = 800;
constexpr std::size_t kMostFunctions = 10;
// This room is kept for the tags of the folded part, and for the lines that count what was left out.
constexpr std::size_t kClosingBytes = 1'000;

constexpr std::string_view kCommitMarker = "<!-- pawl:commit ";

using Rows = std::span<const judge::Row* const>;

struct TableStyle {
  bool with_hardware = false;
  std::string dashboard_url;  // Where the sparklines link to, if anywhere.
  bool with_trends = true;
  bool is_short = false;  // The table has only the columns that help a decision.
};

std::string name_span(std::string_view text) { return code_span(shorten(text, kNameBytes)); }
std::string text_cell(std::string_view text) {
  return markdown_cell(shorten(text, kTextBytes), CellKind::text);
}
std::string name_cell(std::string_view text) {
  return markdown_cell(shorten(text, kNameBytes), CellKind::text);
}
std::string figure_cell(std::string_view text) {
  return markdown_cell(shorten(text, kNameBytes), CellKind::figure);
}

const char* sign_of(bool blocks, bool warns) { return blocks ? "❌" : warns ? "⚠️" : "✅"; }

std::string opening_line(const judge::Verdict& verdict, const RowList& rows) {
  const bool warns =
      !verdict.has_baseline || std::any_of(verdict.rows.begin(), verdict.rows.end(), is_warning);
  const char* sign = verdict.outcome() == judge::Outcome::undecided ? "❓" : sign_of(!verdict.passed(), warns);
  const std::string hardware = name_span(sole_hardware(verdict).value_or(""));
  return fmt::format("{} **{}** · {}{}\n", sign, headline(verdict, rows), sides_text(verdict, name_span),
                     hardware.empty() ? "" : " on " + hardware);
}

std::string dashboard_line(const judge::Verdict& verdict) {
  if (verdict.dashboard_url.empty()) return {};
  const std::string comparison =
      comparison_url(verdict.dashboard_url, verdict.base.commit, verdict.head.commit);
  return fmt::format(
      "\n[Dashboard]({}){}\n", verdict.dashboard_url,
      comparison.empty()
          ? ""
          : fmt::format(" · [this comparison]({}), once the site has both commits", comparison));
}

std::string bullet_list(const std::vector<std::string>& items, const char* noun, std::size_t max_bytes) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const std::string span = code_span(shorten(items[i], kTextBytes));
    if (text.size() + span.size() > max_bytes) {
      text += fmt::format("- and {}\n", count_of(items.size() - i, noun));
      break;
    }
    if (!span.empty()) text += "- " + span + '\n';
  }
  return text.empty() ? text : '\n' + text;
}

// Returns a table of how each hardware fared, the worst first.
std::string hardware_table(const RowList& rows, std::size_t max_bytes) {
  std::vector<std::string_view> names;
  std::map<std::string_view, RowList> rows_on;
  for (const judge::Row* row : rows) {
    if (row->hardware.empty()) continue;
    RowList& own = rows_on[row->hardware];
    if (own.empty()) names.emplace_back(row->hardware);
    own.push_back(row);
  }
  if (names.size() < 2) return {};
  std::string text = "\n" + markdown_header({{"hardware"}, {"rows"}});
  for (std::size_t i = 0; i < names.size(); ++i) {
    const RowList& own = rows_on[names[i]];
    const std::string line = markdown_row(
        {name_cell(names[i]),
         fmt::format("{} {}", sign_of(own.front()->blocks, is_warning(*own.front())), count_text(own))});
    if (text.size() + line.size() > max_bytes)
      return text + markdown_row({fmt::format("and {} more", names.size() - i), ""});
    text += line;
  }
  return text;
}

std::string verdict_cell(const judge::Row& row) {
  if (row.blocks) return "❌ **" + outcome_text(row) + "**";
  return is_warning(row) ? "⚠️ " + outcome_text(row) + " (warning)" : outcome_text(row);
}

// Returns a sparkline of the baseline branch's last commits, and then the head.
std::string trend_cell(const judge::Row& row, const std::string& dashboard_url) {
  if (row.recent.size() < 2 || !row.head) return {};
  // A paired head was timed under other conditions than the stored runs, so only its ratio carries over.
  const bool is_ratio = row.is_paired() && row.change;
  std::vector<double> values = row.recent;
  values.push_back(is_ratio ? values.back() * (1 + *row.change) : *row.head);
  const std::string line = code_span(sparkline(values, row.unit, row.tolerance.value_or(0)));
  return dashboard_url.empty() ? line
                               : fmt::format("[{}]({})", line, series_url(dashboard_url, row.series()));
}

// Returns a table whose cells are already Markdown.
Table escaped_table(const Lines& lines, const TableStyle& style) {
  Table table;
  for (const RowList& line : lines) {
    const judge::Row& row = *line.front();
    const auto shared = [&](std::string judge::Row::*field) {
      return std::ranges::count(line, row.*field, field) == std::ssize(line) ? row.*field : "";
    };
    const auto of_one = [&](std::string cell) { return line.size() == 1 ? std::move(cell) : ""; };
    const auto in_full = [&](std::string cell) { return style.is_short ? "" : std::move(cell); };
    add_row(table,
            {{"verdict", verdict_cell(row)},
             {"case", cases_text(line, text_cell)},
             {"hardware", style.with_hardware ? name_cell(shared(&judge::Row::hardware)) : ""},
             {"metric", name_cell(metrics_text(line))},
             numeric_field("base", of_one(figure_cell(value_text(row.metric, row.base, row.unit)))),
             numeric_field("head", of_one(figure_cell(value_text(row.metric, row.head, row.unit)))),
             numeric_field("change", line.size() == 1 ? figure_cell(change_text(row)) : changes_text(line)),
             {"trend", style.with_trends ? of_one(trend_cell(row, style.dashboard_url)) : ""},
             numeric_field("tolerance", in_full(figure_cell(tolerance_text(row)))),
             numeric_field("detects", in_full(figure_cell(detectable_text(row)))),
             {"evidence", in_full(evidence_text(row))},
             {"beside", in_full(text_cell(derived_text(row)))},
             {"note", text_cell(shared(&judge::Row::note))}});
  }
  drop_empty_columns(table);
  return table;
}

// Drops the links, and then the sparklines, if the lines would not fit in `max_bytes` otherwise.
Table fullest_table(const Lines& lines, TableStyle style, std::size_t max_bytes) {
  while (true) {
    Table table = escaped_table(lines, style);
    std::size_t bytes = 1 + markdown_header(table.columns).size();
    for (const std::vector<std::string>& cells : table.rows) bytes += markdown_row(cells).size();
    if (bytes <= max_bytes || !style.with_trends) return table;
    style.with_trends = !style.dashboard_url.empty();
    style.dashboard_url.clear();
  }
}

// Appends the first lines, as many as keep `text` within `max_bytes`, and a count of the others' rows.
void append_lines(std::string& text, const Lines& lines, const TableStyle& style, std::size_t max_bytes) {
  const Table table = fullest_table(lines, style, max_bytes - std::min(max_bytes, text.size()));
  RowList left_out;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const std::string header = index == 0 ? '\n' + markdown_header(table.columns) : "";
    const std::string added = left_out.empty() ? header + markdown_row(table.rows[index]) : "";
    if (left_out.empty() && text.size() + added.size() <= max_bytes) {
      text += added;
    } else {
      left_out.insert(left_out.end(), lines[index].begin(), lines[index].end());
    }
  }
  if (left_out.empty()) return;
  text += fmt::format("\nNot shown, for lack of room: {} ({}).\n", count_of(left_out.size(), "row"),
                      count_text(left_out));
}

std::string function_link(const judge::Verdict& verdict, const judge::Cause& cause) {
  const std::string name = code_span(brief_name(cause.function, kNameBytes));
  const std::string url =
      cause.is_edited ? source_url(verdict.repository_url, verdict.head.commit, cause.file, cause.line) : "";
  return fmt::format("{}{}", url.empty() ? name : fmt::format("[{}]({})", name, url),
                     cause.file.empty() ? "" : " at " + name_span(cause_place(cause)));
}

// Takes the rows that have a cause out of `rows`, as far as their sections fit. Adds the sections' lines to
// `shown`.
std::string cause_sections(const judge::Verdict& verdict, RowList& rows, const TableStyle& style,
                           std::size_t max_bytes, Lines& shown) {
  std::string text;
  for (const CauseGroup& group : take_cause_groups(rows)) {
    std::string section =
        fmt::format("\n**{}**\n", group_title(group, function_link(verdict, *group.cause), name_span));
    if (const std::string details = cause_details(*group.cause, code_span); !details.empty())
      section += '\n' + details + '\n';
    append_lines(section, group.lines, style, max_bytes);
    if (text.size() + section.size() > max_bytes) {
      rows.insert(rows.end(), group.rows.begin(), group.rows.end());
      continue;
    }
    text += section;
    shown.insert(shown.end(), group.lines.begin(), group.lines.end());
  }
  return text;
}

std::string function_table(const judge::Row& row, bool with_hardware) {
  const std::string hardware = with_hardware ? name_span(row.hardware) : "";
  const std::string subject =
      code_span(shorten(case_text(row.id), kTextBytes)) + (hardware.empty() ? "" : " on " + hardware);
  if (has_operators(row)) {
    return fmt::format("\nThe time per operator of {}:\n\n{}", subject,
                       render_table(operator_table(row, kMostFunctions), Format::markdown));
  }
  std::string text = fmt::format("\nWhere the count of {} moved:\n\n", subject);
  text += markdown_header({numeric_column("instructions"), {"function"}, {"costliest line"}});
  for (const judge::FunctionChange& function :
       std::span(row.functions).first(std::min(kMostFunctions, row.functions.size()))) {
    text += markdown_row({figure_cell(move_text(function)), name_cell(brief_name(function.name, kNameBytes)),
                          text_cell(place_text(function))});
  }
  return text;
}

std::string function_section(Rows rows, bool with_hardware, std::size_t max_bytes) {
  std::string text;
  std::size_t left_out = 0;
  for (const judge::Row* row : rows) {
    if (row->functions.empty()) continue;
    const std::string table = left_out == 0 ? function_table(*row, with_hardware) : "";
    if (left_out > 0 || text.size() + table.size() > max_bytes) {
      ++left_out;
    } else {
      text += table;
    }
  }
  if (left_out == 0) return text;
  return text + fmt::format("\nThe verdict file has the functions of {}.\n", count_of(left_out, "more row"));
}

// An accept line is shown whole or not at all, as a part of one would not work.
std::string accept_section(const judge::Verdict& verdict, const RowList& rows, std::size_t max_bytes) {
  const std::vector<std::string> lines = accept_lines(verdict, rows);
  if (lines.empty()) return {};
  std::string block;
  std::size_t left_out = 0;
  for (const std::string& line : lines) {
    if (block.size() + line.size() < max_bytes) {
      block += line + '\n';
    } else {
      ++left_out;
    }
  }
  const std::string text = fmt::format("\n{}\n\n```yaml\n{}```\n", kAcceptSentence, block);
  return left_out == 0 ? text
                       : text + fmt::format("\nThe verdict file has {}.\n", count_of(left_out, "more line"));
}

std::string apart_section(Rows rows, const TableStyle& style, std::size_t max_bytes) {
  if (rows.empty()) return {};
  std::string text = fmt::format("\n**{}**\n", kApartTitle);
  append_lines(text, line_for_each({rows.begin(), rows.end()}), style, max_bytes);
  return text;
}

std::string summary_section(const judge::Verdict& verdict, std::size_t max_bytes) {
  if (verdict.summaries.empty()) return {};
  return fmt::format("\n**{}**\n{}", kSummaryTitle,
                     bullet_list(summary_lines(verdict), "more suite", max_bytes));
}

}  // namespace

std::string verdict_markdown(const judge::Verdict& verdict, std::size_t max_bytes) {
  const RowList rows = worst_first(verdict);
  const auto first_apart =
      std::find_if_not(rows.begin(), rows.end(), [](const judge::Row* row) { return needs_attention(*row); });
  const auto fold =
      std::find_if_not(first_apart, rows.end(), [](const judge::Row* row) { return stands_apart(*row); });
  const bool with_hardware = !sole_hardware(verdict);
  const TableStyle full{with_hardware, verdict.dashboard_url};
  const TableStyle brief{with_hardware, verdict.dashboard_url, true, true};

  // Each section has a share of the room, so that thousands of rows cannot crowd it out.
  RowList urgent(rows.begin(), first_apart);
  Lines shown;
  const std::string causes = cause_sections(verdict, urgent, brief, max_bytes / 5, shown);
  const std::string sections = function_section(urgent, with_hardware, max_bytes / 10) +
                               accept_section(verdict, rows, max_bytes / 10) +
                               apart_section(Rows(first_apart, fold), brief, max_bytes / 10);
  const Lines urgent_lines = lines_by_family(urgent);
  shown.insert(shown.end(), urgent_lines.begin(), urgent_lines.end());
  // A row that shares its line, or whose cause stands in for its functions, is given in full below the fold.
  RowList rest;
  for (const RowList& line : shown) {
    if (line.size() > 1 || line.front()->cause) rest.insert(rest.end(), line.begin(), line.end());
  }
  rest.insert(rest.end(), fold, rows.end());
  const std::string last_sections =
      function_section(rest, with_hardware, max_bytes / 10) + summary_section(verdict, max_bytes / 20);
  const std::size_t room = max_bytes - kClosingBytes - last_sections.size();

  std::vector<std::string> remarks = doubt_lines(verdict);
  remarks.insert(remarks.end(), verdict.notes.begin(), verdict.notes.end());
  std::string text = opening_line(verdict, rows) + bullet_list(remarks, "more note", max_bytes / 5) +
                     dashboard_line(verdict) + hardware_table(rows, max_bytes / 20);
  append_lines(text, urgent_lines, brief, room - causes.size() - sections.size());
  text += causes + sections;
  if (rest.empty()) return text + last_sections;
  text += fmt::format("\n<details>\n<summary>{}</summary>\n", count_text(rest));
  append_lines(text, line_for_each(rest), full, room);
  return text + last_sections + "\n</details>\n";
}

std::string comment_body(const judge::Verdict& verdict) {
  const std::string marker = std::string(kCommentMarker) + '\n';
  const std::string& commit = verdict.head.commit;
  const std::string last_line =
      is_full_hash(commit) ? fmt::format("\n{}{} -->\n", kCommitMarker, commit) : "";
  return marker + verdict_markdown(verdict, kCommentBytes - marker.size() - last_line.size()) + last_line;
}

std::string commit_of_comment(const std::string& body) {
  const std::string last_line = split(trim(body), '\n').back();
  if (!last_line.starts_with(kCommitMarker)) return {};
  return split(last_line.substr(kCommitMarker.size()), ' ').front();
}

}  // namespace pawl::report
