#include "regress/report/prune_report.h"

#include <fmt/core.h>

#include "core/text/text.h"
#include "regress/report/history_report.h"
#include "regress/report/table.h"

namespace pawl::report {

std::string render_pruning(const std::vector<store::PrunedRun>& runs, Format format) {
  const bool is_for_programs = format == Format::csv || format == Format::json;
  if (runs.empty() && !is_for_programs) return "";
  Table table{{{"project"},
               {"run"},
               {"time"},
               {"commit"},
               numeric_column("pr"),
               {"drops"},
               numeric_column("measurements"),
               numeric_column("samples")}};
  for (const store::PrunedRun& run : runs) {
    table.rows.push_back({run.project, is_for_programs ? run.id : short_run_id(run.id),
                          format_timestamp(std::chrono::floor<std::chrono::seconds>(run.time)),
                          is_for_programs ? run.commit : short_commit(run.commit),
                          run.pr ? std::to_string(*run.pr) : "", run.is_whole ? "run" : "samples",
                          std::to_string(run.measurements), std::to_string(run.samples)});
  }
  return render_table(table, format);
}

std::string summarise_pruning(const std::vector<store::PrunedRun>& runs, bool dry_run) {
  if (runs.empty()) return "there is nothing to drop";
  std::size_t whole_runs = 0;
  std::size_t measurements = 0;
  std::size_t samples = 0;
  for (const store::PrunedRun& run : runs) {
    if (run.is_whole) ++whole_runs;
    measurements += run.is_whole ? run.measurements : 0;
    samples += run.is_whole ? 0 : run.samples;
  }
  return fmt::format("{} {} with {}, and {} of {}", dry_run ? "would drop" : "dropped",
                     count_of(whole_runs, "run"), count_of(measurements, "measurement"),
                     count_of(samples, "sample"), count_of(runs.size() - whole_runs, "other run"));
}

}  // namespace pawl::report
