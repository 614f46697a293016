// What `pawl history` and `pawl withdraw --list` print.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/config/tolerances.h"
#include "core/results/run.h"
#include "regress/judge/series_values.h"
#include "regress/report/table.h"
#include "regress/store/store.h"

namespace pawl::report {

// An id that is a hash is cut to eight digits. Any other id is left whole.
[[nodiscard]] std::string short_run_id(const std::string& id);

// Renders a row for each run, case and metric, as the runs come. For people, each series' sparkline follows.
class HistoryReport {
 public:
  HistoryReport(Format format, const TextSink& sink);

  void add(const Run& run);
  void finish(const std::vector<Rule>& rules);

 private:
  void add_json(const Run& run);

  Format format_;
  TextSink sink_;
  LongTable table_;
  std::uint32_t runs_ = 0;
  std::map<SeriesId, judge::ValueGatherer> trends_;
};

[[nodiscard]] std::string render_withdrawals(const std::vector<store::RunEntry>& runs, Format format);

}  // namespace pawl::report
