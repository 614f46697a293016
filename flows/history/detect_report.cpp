#include "flows/history/detect_report.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/report/table.h"
#include "regress/report/wording.h"

namespace pawl::flows {
namespace {

using Cells = std::vector<std::string>;

// A table of points of series. Programs get raw numbers and fixed columns; people get units, and no
// empty column.
class PointTable {
 public:
  PointTable(const std::vector<report::Column>& own, Format format)
      : format_(format), table_{{{"series"}, report::numeric_column("index")}} {
    table_.columns.insert(table_.columns.end(), own.begin(), own.end());
    table_.columns.insert(table_.columns.end(), {{"metric"}, {"unit"}, {"hardware"}, {"commit"}});
  }

  [[nodiscard]] bool for_people() const { return format_ == Format::table || format_ == Format::markdown; }

  [[nodiscard]] std::string change(double fraction) const {
    return for_people() && std::isfinite(fraction) ? format_change(fraction) : report::raw_number(fraction);
  }
  [[nodiscard]] std::string size(double fraction) const {
    return for_people() ? fmt::format("{:.1f}%", 100 * fraction) : report::raw_number(fraction);
  }
  [[nodiscard]] std::string value(const Series& series, double number) const {
    return for_people() ? report::value_text(series.id.metric, number, series.kind.unit)
                        : report::raw_number(number);
  }
  [[nodiscard]] std::string commit(const Series& series, std::size_t position) const {
    if (series.commits.empty()) return {};
    return for_people() ? short_commit(series.commits[position]) : series.commits[position];
  }

  void add(const Series& series, std::size_t position, const Cells& own) {
    Cells& row = table_.rows.emplace_back(
        Cells{report::case_text(series.id.id), std::to_string(series.indexes[position])});
    row.insert(row.end(), own.begin(), own.end());
    row.insert(row.end(), {series.id.metric, for_people() ? "" : series.kind.unit, series.id.hardware,
                           commit(series, position)});
  }

  [[nodiscard]] std::string render() {
    if (for_people() && table_.rows.empty()) return {};
    if (for_people()) report::drop_empty_columns(table_);
    return report::render_table(table_, format_);
  }

 private:
  Format format_;
  report::Table table_;
};

bool is_flagged(const Replay& replay) {
  return replay.verdict == judge::RowVerdict::regressed || replay.verdict == judge::RowVerdict::improved;
}

}  // namespace

std::string render_change_points(const std::vector<SeriesChangePoint>& points, Format format) {
  PointTable table({report::numeric_column("change"),
                    report::numeric_column("before"),
                    report::numeric_column("after"),
                    {"verdict"},
                    {"previous_commit"}},
                   format);
  for (const auto& [series, point] : points) {
    const bool is_worse = (point.after > point.before) == (series->better == Better::lower);
    const judge::RowVerdict verdict = is_worse ? judge::RowVerdict::regressed : judge::RowVerdict::improved;
    table.add(
        *series, point.index,
        {table.change(point.change()), table.value(*series, point.before), table.value(*series, point.after),
         judge::kRowVerdictWords.name(verdict), table.commit(*series, point.index - 1)});
  }
  return table.render();
}

std::string render_replays(const std::vector<Replay>& replays, Format format, bool only_flagged) {
  PointTable table({{"verdict"},
                    report::numeric_column("value"),
                    report::numeric_column("level"),
                    report::numeric_column("change"),
                    report::numeric_column("low"),
                    report::numeric_column("high"),
                    report::numeric_column("detectable"),
                    report::numeric_column("runs"),
                    {"note"}},
                   format);
  for (const Replay& replay : replays) {
    if (only_flagged && table.for_people() && !is_flagged(replay)) continue;
    const Series& series = *replay.series;
    const double value = series.readings.values[replay.position];
    Cells cells{judge::kRowVerdictWords.name(replay.verdict), table.value(series, value)};
    if (const std::optional<judge::GateResult>& result = replay.result) {
      cells.insert(cells.end(), {table.value(series, result->level), table.change(result->change),
                                 table.change(result->interval.low), table.change(result->interval.high),
                                 table.size(result->detectable), std::to_string(result->runs), ""});
    } else {
      cells.insert(cells.end(), 6, "");
      cells.push_back(value > 0 ? fmt::format("fewer than {} earlier runs", judge::kGateMinimumRuns)
                                : "the value is not positive");
    }
    table.add(series, replay.position, cells);
  }
  return table.render();
}

std::string replay_summary(const std::vector<Replay>& replays) {
  const std::size_t judged =
      std::ranges::count_if(replays, [](const Replay& replay) { return replay.result.has_value(); });
  std::string text = count_of(judged, "point") + " judged";
  for (const judge::RowVerdict verdict : {judge::RowVerdict::regressed, judge::RowVerdict::improved}) {
    if (judged == 0) break;
    const auto count =
        std::ranges::count_if(replays, [verdict](const Replay& replay) { return replay.verdict == verdict; });
    text += fmt::format(", {} {} ({:.1f}%)", count, judge::kRowVerdictWords.name(verdict),
                        100 * static_cast<double>(count) / static_cast<double>(judged));
  }
  if (judged < replays.size()) {
    text += fmt::format("; {} not judged, as the gate needs a positive value and {} earlier ones",
                        replays.size() - judged, judge::kGateMinimumRuns);
  }
  return text;
}

}  // namespace pawl::flows
