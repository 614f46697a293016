#include "flows/history/detect_report.h"

#include <fmt/core.h>
#include <cmath>

#include "core/results/units.h"
#include "core/text/text.h"
#include "regress/report/wording.h"

namespace pawl::flows {
namespace {

using Cells = std::vector<std::string>;

// Each row is about one point of a series, and has `own` in its middle.
report::LongTable point_table(const std::vector<report::Column>& own, Format format,
                              const report::TextSink& sink) {
  std::vector<report::Column> columns{{"series"}, report::numeric_column("index")};
  columns.insert(columns.end(), own.begin(), own.end());
  columns.insert(columns.end(), {{"metric"}, {"unit"}, {"hardware"}, {"commit"}});
  return {std::move(columns), format, sink};
}

// Programs get raw numbers, and people get units.
struct PointCells {
  report::LongTable& table;
  const Series& series;
  bool for_people = table.is_for_people();

  [[nodiscard]] std::string change(double fraction) const {
    return for_people && std::isfinite(fraction) ? format_change(fraction) : report::raw_number(fraction);
  }
  [[nodiscard]] std::string size(double fraction) const {
    return for_people ? fmt::format("{:.1f}%", 100 * fraction) : report::raw_number(fraction);
  }
  [[nodiscard]] std::string value(double number) const {
    return for_people ? report::value_text(series.id.metric, number, series.kind.unit)
                      : report::raw_number(number);
  }
  [[nodiscard]] std::string commit(std::size_t position) const {
    if (!series.commits) return {};
    const std::string& commit = series.commits->at(series.readings.runs[position]);
    return for_people ? short_commit(commit) : commit;
  }

  void add_row(std::size_t position, Cells row) const {
    const auto index = series.commits ? static_cast<std::int64_t>(position) : series.indexes[position];
    row.insert(row.begin(), {report::case_text(series.id.id), std::to_string(index)});
    row.insert(row.end(),
               {series.id.metric, for_people ? "" : series.kind.unit, series.id.hardware, commit(position)});
    table.add(std::move(row));
  }
};

}  // namespace

void write_change_points(const std::vector<SeriesChangePoint>& points, Format format,
                         const report::TextSink& sink) {
  report::LongTable table = point_table({report::numeric_column("change"),
                                         report::numeric_column("before"),
                                         report::numeric_column("after"),
                                         {"verdict"},
                                         {"previous_commit"}},
                                        format, sink);
  for (const auto& [series, point] : points) {
    const bool is_worse = (point.after > point.before) == (series->better == Better::lower);
    const judge::RowVerdict verdict = is_worse ? judge::RowVerdict::regressed : judge::RowVerdict::improved;
    const PointCells cells{table, *series};
    cells.add_row(point.index,
                  {cells.change(point.change()), cells.value(point.before), cells.value(point.after),
                   judge::kRowVerdictWords.name(verdict), cells.commit(point.index - 1)});
  }
  table.finish();
}

ReplayReport::ReplayReport(Format format, bool only_flagged, const report::TextSink& sink)
    : table_(point_table({{"verdict"},
                          report::numeric_column("value"),
                          report::numeric_column("level"),
                          report::numeric_column("change"),
                          report::numeric_column("low"),
                          report::numeric_column("high"),
                          report::numeric_column("detectable"),
                          report::numeric_column("runs"),
                          {"note"}},
                         format, sink)),
      only_flagged_(only_flagged && table_.is_for_people()) {}

void ReplayReport::add(const Replay& replay) {
  ++(replay.result ? judged_ : not_judged_);
  ++verdicts_[replay.verdict];
  if (only_flagged_ && replay.verdict != judge::RowVerdict::regressed &&
      replay.verdict != judge::RowVerdict::improved)
    return;
  const PointCells cells{table_, *replay.series};
  const double value = replay.series->readings.values[replay.position];
  Cells row{judge::kRowVerdictWords.name(replay.verdict), cells.value(value)};
  if (const std::optional<judge::GateResult>& result = replay.result) {
    row.insert(row.end(), {cells.value(result->level), cells.change(result->change),
                           cells.change(result->interval.low), cells.change(result->interval.high),
                           cells.size(result->detectable), std::to_string(result->runs), ""});
  } else {
    row.insert(row.end(), 6, "");
    row.push_back(value > 0 ? fmt::format("fewer than {} earlier runs", judge::kGateMinimumRuns)
                            : "the value is not positive");
  }
  cells.add_row(replay.position, std::move(row));
}

std::string ReplayReport::summary() const {
  std::string text = count_of(judged_, "point") + " judged";
  for (const judge::RowVerdict verdict : {judge::RowVerdict::regressed, judge::RowVerdict::improved}) {
    if (judged_ == 0) break;
    const std::size_t count = verdicts_.contains(verdict) ? verdicts_.at(verdict) : 0;
    text += fmt::format(", {} {} ({:.1f}%)", count, judge::kRowVerdictWords.name(verdict),
                        100 * static_cast<double>(count) / static_cast<double>(judged_));
  }
  if (not_judged_ > 0) {
    text += fmt::format("; {} not judged, as the gate needs a positive value and {} earlier ones",
                        not_judged_, judge::kGateMinimumRuns);
  }
  return text;
}

}  // namespace pawl::flows
