// What `detect` and `backtest` print.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "flows/history/detect.h"
#include "regress/report/table.h"

namespace pawl::flows {

void write_change_points(const std::vector<SeriesChangePoint>& points, Format format,
                         const report::TextSink& sink);

class ReplayReport {
 public:
  // CSV and JSON hold every point. For people, `only_flagged` keeps those that regressed or improved.
  ReplayReport(Format format, bool only_flagged, const report::TextSink& sink);

  void add(const Replay& replay);
  void finish() { table_.finish(); }
  // Returns a line such as "140 points judged, 2 regressed (1.4%), 1 improved (0.7%)".
  [[nodiscard]] std::string summary() const;

 private:
  report::LongTable table_;
  bool only_flagged_;
  std::size_t judged_ = 0;
  std::size_t not_judged_ = 0;
  std::map<judge::RowVerdict, std::size_t> verdicts_;
};

}  // namespace pawl::flows
