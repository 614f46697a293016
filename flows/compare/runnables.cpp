#include "flows/compare/runnables.h"

#include <algorithm>

#include "core/text/text.h"

namespace pawl::flows {

Seconds hang_limit_for(Seconds usual) { return 10 * usual + Seconds(30); }

runner::PlannedCase Runnable::case_with(Seconds hang_limit) const {
  runner::PlannedCase limited = *planned;
  // A counted fork took far less than the start of its worker, which a second reading needs too.
  if (limited.measure != Measure::instructions || !limited.catalog->forks)
    limited.timeout = std::min(limited.timeout, hang_limit);
  return limited;
}

runner::Reading Runnable::reading(const runner::AccuracyOptions& accuracy, Seconds hang_limit) const {
  // This reading serves a case's other metrics, or shows its failure, so its time needs few samples.
  constexpr Seconds kSamplingTime{0.1};
  if (planned != nullptr) {
    runner::PlannedCase brief = case_with(hang_limit);
    brief.max_time = std::min(brief.max_time, kSamplingTime);
    return runner::reading_of(std::move(brief), accuracy.bound);
  }
  return runner::reading_of(command_with(hang_limit), accuracy.bound);
}

runner::PlannedCommand Runnable::command_with(Seconds hang_limit) const {
  runner::PlannedCommand limited = *command;
  limited.timeout = std::min(limited.timeout, hang_limit);
  return limited;
}

Runnables::Runnables(const Measurement& measured) : measured_(measured) {
  for (const runner::PlannedCase& planned : measured.plan.cases) {
    if (!planned.skip_reason) of_workers_[planned.empty_result.id].push_back({&planned});
  }
  for (const CaseResult& result : measured.execution.run.results) {
    const auto found = of_workers_.find(result.id);
    if (found == of_workers_.end()) continue;
    for (Runnable& runnable : found->second) {
      runnable.duration = result.duration.value_or(Seconds(0));
      runnable.code = result.code;
    }
  }
}

Runnable Runnables::command(std::size_t index) const {
  const runner::CommandReport& report = measured_.execution.commands[index];
  return {nullptr, &measured_.plan.commands[index], report.duration, report.processor_time};
}

std::optional<Runnable> Runnables::of_metric(const CaseId& id, const std::string& metric) const {
  const std::vector<runner::CommandReport>& reports = measured_.execution.commands;
  for (std::size_t index = 0; index < reports.size(); ++index) {
    const auto printed = reports[index].metrics.find(id);
    if (printed != reports[index].metrics.end() && contains(printed->second, metric)) return command(index);
  }
  const auto found = of_workers_.find(id);
  if (found == of_workers_.end()) return std::nullopt;
  const Measure wanted = measure_of(metric).value_or(Measure::time);
  const auto fitting = std::ranges::find_if(
      found->second, [&](const Runnable& runnable) { return runnable.planned->measure == wanted; });
  return fitting == found->second.end() ? found->second.front() : *fitting;
}

std::vector<Runnable> Runnables::of_result(const CaseResult& result) const {
  const auto found = of_workers_.find(result.id);
  std::vector<Runnable> all = found == of_workers_.end() ? std::vector<Runnable>() : found->second;
  const std::vector<runner::CommandReport>& reports = measured_.execution.commands;
  for (std::size_t index = 0; index < reports.size(); ++index) {
    if (reports[index].metrics.contains(result.id) ||
        (is_command_failure(result) && measured_.plan.commands[index].name == result.suite))
      all.push_back(command(index));
  }
  return all;
}

}  // namespace pawl::flows
