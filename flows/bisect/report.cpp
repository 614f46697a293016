// A bisection's result, in each output format.
#include <fmt/core.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text/text.h"
#include "flows/bisect/bisect.h"
#include "regress/report/cell_text.h"
#include "regress/report/explanations.h"
#include "regress/report/groups.h"
#include "regress/report/operator_table.h"
#include "regress/report/prose.h"
#include "regress/report/table.h"
#include "regress/report/verdict_file.h"
#include "regress/report/wording.h"

namespace pawl::flows {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kBisectionVersion = 1;
constexpr std::size_t kMostShown = 20;
constexpr std::size_t kMostFunctions = 5;
constexpr std::size_t kNameBytes = 100;

std::string commit_text(const NamedCommit& named) {
  return fmt::format("{} ({})", short_commit(named.commit), shorten(named.subject, kNameBytes));
}

std::string range_text(const Culprit& culprit) {
  if (culprit.commits.size() == 1) return commit_text(culprit.commits.front());
  return fmt::format("the {} commits from {} to {}", culprit.commits.size(),
                     short_commit(culprit.commits.front().commit),
                     short_commit(culprit.commits.back().commit));
}

std::string no_change_text(const Bisection& bisection) {
  const auto any = [&](judge::RowVerdict verdict) {
    return std::ranges::any_of(bisection.rows, [&](const judge::Row& row) { return row.verdict == verdict; });
  };
  return fmt::format("The change does not reproduce here between {} and {}{}.", short_commit(bisection.good),
                     short_commit(bisection.bad),
                     any(judge::RowVerdict::broken_trunk)   ? ", but a case fails at both"
                     : any(judge::RowVerdict::inconclusive) ? ", though noise may hide a small one"
                                                            : "");
}

report::Table row_table(const std::vector<judge::Row>& rows) {
  report::Table table{{{"verdict"},
                       {"metric"},
                       report::numeric_column("before"),
                       report::numeric_column("after"),
                       report::numeric_column("change"),
                       report::numeric_column("detects"),
                       {"evidence"},
                       {"case"},
                       {"note"}}};
  for (std::size_t i = 0; i < std::min(rows.size(), kMostShown); ++i) {
    const judge::Row& row = rows[i];
    table.rows.push_back(
        {report::outcome_text(row), row.metric, report::value_text(row.metric, row.base, row.unit),
         report::value_text(row.metric, row.head, row.unit), report::change_text(row),
         report::detectable_text(row), report::evidence_text(row), report::case_text(row.id), row.note});
  }
  report::drop_empty_columns(table);
  return table;
}

report::Table function_table(const judge::Row& row) {
  if (report::has_operators(row)) return report::operator_table(row, kMostFunctions);
  report::Table table{{report::numeric_column("instructions"), {"function"}, {"place"}}};
  for (std::size_t i = 0; i < std::min(row.functions.size(), kMostFunctions); ++i) {
    const judge::FunctionChange& function = row.functions[i];
    table.rows.push_back({report::move_text(function), report::brief_name(function.name, kNameBytes),
                          report::place_text(function)});
  }
  return table;
}

std::string for_people(const Bisection& bisection, Format format) {
  std::vector<std::string> blocks;
  const auto say = [&](const std::string& sentence) {
    blocks.push_back((format == Format::markdown ? report::markdown_prose(sentence) : printable(sentence)) +
                     '\n');
  };
  const auto show = [&](const report::Table& table, std::size_t all) {
    if (!table.rows.empty()) blocks.push_back(report::render_table(table, format));
    if (all > table.rows.size()) say(fmt::format("And {} more.", all - table.rows.size()));
  };
  say(bisection_summary(bisection));
  for (const Culprit& culprit : bisection.culprits) {
    report::Table commits{{{"commit"}, {"subject"}}};
    for (std::size_t i = 0; i < std::min(culprit.commits.size(), kMostShown); ++i)
      commits.rows.push_back({culprit.commits[i].commit, culprit.commits[i].subject});
    show(commits, culprit.commits.size());
    report::RowList rows;
    for (const judge::Row& row : culprit.rows) rows.push_back(&row);
    for (const report::CauseGroup& group : report::take_cause_groups(rows)) {
      for (const std::string& line : non_empty_lines(report::cause_text(group))) say(line);
    }
    show(row_table(culprit.rows), culprit.rows.size());
    show(function_table(culprit.rows.front()), 0);
  }
  if (bisection.culprits.size() != 1 || bisection.outcome == BisectOutcome::several) {
    say(fmt::format("From {} to {}:", short_commit(bisection.good), short_commit(bisection.bad)));
    show(row_table(bisection.rows), bisection.rows.size());
  }
  for (const std::string& note : bisection.notes) say(note);
  return join(blocks, "\n");
}

Json rows_json(const std::vector<judge::Row>& rows) {
  return Json::parse(report::verdict_file_text({.rows = rows}))["rows"];
}

std::string json_text(const Bisection& bisection) {
  Json culprits = Json::array();
  for (const Culprit& culprit : bisection.culprits) {
    Json commits = Json::array();
    for (const NamedCommit& named : culprit.commits)
      commits.push_back(Json{{"commit", named.commit}, {"subject", named.subject}});
    culprits.push_back(Json{{"outcome", kBisectOutcomeWords.name(culprit.kind)},
                            {"parent", culprit.parent},
                            {"commits", commits},
                            {"rows", rows_json(culprit.rows)}});
  }
  const std::optional<std::string> commit = bisection.commit();
  return dump_json({{"pawl", kBisectionVersion},
                    {"outcome", kBisectOutcomeWords.name(bisection.outcome)},
                    {"commit", commit ? Json(*commit) : Json()},
                    {"summary", bisection_summary(bisection)},
                    {"good", bisection.good},
                    {"bad", bisection.bad},
                    {"notes", bisection.notes},
                    {"culprits", culprits},
                    {"rows", rows_json(bisection.rows)}},
                   1) +
         '\n';
}

// The CSV has a line for each series of each culprit. With no culprit, the lines are about the whole range.
std::string csv_text(const Bisection& bisection) {
  report::Table table{{{"outcome"},
                       {"parent"},
                       {"commit"},
                       report::numeric_column("commits"),
                       {"subject"},
                       {"name"},
                       {"params"},
                       {"metric"},
                       {"unit"},
                       report::numeric_column("base"),
                       report::numeric_column("head"),
                       report::numeric_column("change"),
                       {"verdict"}}};
  const auto add = [&](const Culprit& culprit, const std::string& count) {
    for (const judge::Row& row : culprit.rows) {
      table.rows.push_back({kBisectOutcomeWords.name(bisection.outcome), culprit.parent,
                            culprit.commits.back().commit, count, culprit.commits.back().subject, row.id.name,
                            report::params_json(row.id), row.metric, row.unit, report::raw_number(row.base),
                            report::raw_number(row.head), report::raw_number(row.change),
                            judge::kRowVerdictWords.name(row.verdict)});
    }
  };
  for (const Culprit& culprit : bisection.culprits) add(culprit, std::to_string(culprit.commits.size()));
  if (bisection.culprits.empty()) add({bisection.good, {NamedCommit{bisection.bad}}, bisection.rows}, "");
  return report::render_table(table, Format::csv);
}

}  // namespace

std::string bisection_summary(const Bisection& bisection) {
  std::vector<std::string> ranges;
  ranges.reserve(bisection.culprits.size());
  for (const Culprit& culprit : bisection.culprits) ranges.push_back(range_text(culprit));
  const std::string where = join(ranges, " and ");
  switch (bisection.outcome) {
    case BisectOutcome::found:
      return fmt::format("The change came with {}.", where);
    case BisectOutcome::several:
      return fmt::format("The change came in several steps, with {}.", where);
    case BisectOutcome::candidates:
      return fmt::format("The change came with one of {}; only the last of them can be measured.", where);
    case BisectOutcome::inconclusive:
      return fmt::format("The change is within {}, but the noise allows no narrower range.", where);
    case BisectOutcome::not_reproduced:
      break;
  }
  return no_change_text(bisection);
}

std::string render_bisection(const Bisection& bisection, Format format) {
  if (format == Format::json) return json_text(bisection);
  return format == Format::csv ? csv_text(bisection) : for_people(bisection, format);
}

}  // namespace pawl::flows
