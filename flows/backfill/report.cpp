// Reports what a backfill has measured and found.
#include <fmt/core.h>
#include <algorithm>

#include "core/text/text.h"
#include "flows/backfill/backfill.h"
#include "regress/report/explanations.h"
#include "regress/report/groups.h"
#include "regress/report/table.h"

namespace pawl::flows {
namespace {

// The table has a line for each cause of each change, and one for the change's other rows.
report::Table changes_table(const Backfill& backfill, bool is_for_people) {
  constexpr std::size_t kTextBytes = 50;
  report::Table table;
  const auto commit_text = [&](const std::string& commit) {
    return is_for_people ? short_commit(commit) : commit;
  };
  for (const FoundChange& change : backfill.changes) {
    report::RowList rows;
    for (const judge::Row& row : change.rows) rows.push_back(&row);
    std::vector<report::CauseGroup> groups = report::take_cause_groups(rows);
    if (!rows.empty()) groups.push_back({.rows = rows});
    for (const report::CauseGroup& group : groups) {
      const judge::Cause cause = group.cause == nullptr ? judge::Cause() : *group.cause;
      const std::string function = (cause.is_edited || cause.function.empty() ? "" : "mostly ") +
                                   report::brief_name(cause.function, kTextBytes);
      const std::string subject =
          change.commits == 1 ? change.subject : fmt::format("one of {} commits", change.commits);
      report::add_row(
          table,
          {{"commit", (change.commits == 1 ? "" : commit_text(change.from) + "..") + commit_text(change.to)},
           {"cases", report::cases_text(group.rows, [](std::string_view text) { return std::string(text); })},
           {"metric", report::metrics_text(group.rows)},
           {"change", report::changes_text(group.rows)},
           {"function", is_for_people ? function : cause.function},
           {"place", report::cause_place(cause)},
           {"subject", is_for_people ? shorten(subject, kTextBytes) : subject}});
    }
  }
  return table;
}

}  // namespace

std::string render_backfill(const Backfill& backfill, Format format) {
  constexpr std::size_t kMostNamed = 10;
  const bool is_for_people = format == Format::table || format == Format::markdown;
  report::Table table = changes_table(backfill, is_for_people);
  if (!is_for_people) return report::render_table(table, format);
  std::string text = fmt::format("{} of {} are measured, with {} now.\n", backfill.measured,
                                 count_of(backfill.commits, "commit"), count_of(backfill.builds, "build"));
  std::vector<std::string> unbuilt = backfill.unbuilt;
  unbuilt.resize(std::min(unbuilt.size(), kMostNamed));
  std::ranges::transform(unbuilt, unbuilt.begin(), short_commit);
  if (!unbuilt.empty()) {
    text += fmt::format("Passed over {} that cannot be built or run: {}{}.\n",
                        count_of(backfill.unbuilt.size(), "commit"), join(unbuilt, ", "),
                        unbuilt.size() < backfill.unbuilt.size() ? " and more" : "");
  }
  if (backfill.measured + backfill.unbuilt.size() < backfill.commits)
    text += "The same command goes on from here.\n";
  report::drop_empty_columns(table);
  return table.rows.empty() ? text : text + '\n' + report::render_table(table, format);
}

}  // namespace pawl::flows
