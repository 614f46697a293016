#include "tests/fuzz/round_trips.h"

#include "core/results/gpu_hardware.h"
#include "core/results/result_file.h"
#include "regress/judge/judge.h"
#include "regress/report/run_report.h"
#include "regress/report/verdict_file.h"
#include "runner/formats/formats.h"
#include "tests/fuzz/target.h"

namespace pawl::fuzz {

void read_results(const std::string& bytes) {
  const std::string text = decode_text(bytes);
  const std::vector<Run> runs = runner::read_runs(text, kInput);
  const std::string written = result_file_text(runs);
  const std::vector<Run> again =
      read_back(written, [](const std::string& own) { return runner::read_runs(own, kInput); });
  require_equal(result_file_text(again), written, "results read back the same");
  require(!report::runs_csv(runs).empty(), "results can be exported");
  require_round_trip(
      judge::judge_runs(split_by_hardware({runs.front()}), split_by_hardware({runs.back()}), {}));
}

void require_round_trip(const judge::Verdict& verdict) {
  const std::string written = report::verdict_file_text(verdict);
  const judge::Verdict again = read_back(written, [](const std::string& own) {
    return report::read_verdict_file(JsonValue::parse(own, kInput));
  });
  require_equal(report::verdict_file_text(again), written, "a verdict reads back the same");
}

}  // namespace pawl::fuzz
