#include "flows/compare/retries.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/io/log.h"
#include "core/process/process.h"
#include "core/text/text.h"
#include "flows/compare/runnables.h"
#include "regress/judge/steps/failures.h"

namespace pawl::flows {
namespace {

bool is_part_of(const CaseResult& result, const CaseResult& failure) {
  return is_command_failure(failure) ? result.suite == failure.suite : result.id == failure.id;
}

bool has_passed(const CaseResult& failure, const std::vector<CaseResult>& results) {
  const auto repeats = [&](const CaseResult& result) {
    return result.id == failure.id && result.status != Status::ok &&
           (is_command_failure(result) || !is_command_failure(failure));
  };
  return std::ranges::none_of(results, repeats) &&
         std::ranges::any_of(results, [&](const CaseResult& result) { return is_part_of(result, failure); });
}

// Puts the results of a retry in the place of a failure.
void replace_failure(const CaseResult& failure, const std::vector<CaseResult>& results,
                     Measurement& measured) {
  Run& run = measured.execution.run;
  std::erase_if(run.results, [&](const CaseResult& result) { return result.id == failure.id; });
  for (const CaseResult& result : results) {
    if (!is_part_of(result, failure) || !run.selected(result)) continue;
    const auto known =
        std::ranges::find_if(run.results, [&](const CaseResult& other) { return other.id == result.id; });
    if (known == run.results.end()) {
      run.results.push_back(result);
    } else {
      known->metrics.insert(result.metrics.begin(), result.metrics.end());
    }
    for (runner::CommandReport& report : measured.execution.commands) {
      if (!report.metrics.contains(failure.id)) continue;
      for (const auto& [name, metric] : result.metrics) add_once(report.metrics[result.id], name);
    }
  }
}

Seconds hang_limit_by(const std::optional<Runnables>& other, const CaseResult& failure) {
  const std::vector<Runnable> counterparts = other ? other->of_result(failure) : std::vector<Runnable>();
  return counterparts.empty() || failure.status != Status::timeout
             ? kNoTimeLimit
             : hang_limit_for(counterparts.front().duration);
}

}  // namespace

bool has_same_failure(const std::vector<CaseResult>& results, const CaseResult& failure) {
  return std::ranges::any_of(results, [&](const CaseResult& result) {
    return result.id == failure.id && judge::is_same_failure(result, failure);
  });
}

std::vector<CaseResult> retry_failures(Measurement& measured, const Measurement* other,
                                       const runner::AccuracyOptions& accuracy,
                                       const std::function<bool(const CaseResult&)>& wanted) {
  constexpr int kRetries = 3;
  std::vector<CaseResult> pending;
  for (const CaseResult& result : measured.execution.run.results) {
    if (is_failure(result.status) && wanted(result)) pending.push_back(result);
  }
  if (pending.empty()) return {};
  inform(fmt::format("trying {} again", count_of(pending.size(), "failure")));
  const Runnables own(measured);
  const std::optional<Runnables> others = other != nullptr ? std::optional<Runnables>(*other) : std::nullopt;

  std::vector<CaseResult> passed;
  for (int retry = 0; retry < kRetries; ++retry) {
    std::vector<CaseResult> results;
    std::set<const void*> taken;
    for (const CaseResult& failure : pending) {
      for (const Runnable& runnable : own.of_result(failure)) {
        if (!taken.insert(runnable.identity()).second) continue;
        for (CaseResult& result : runnable.reading(accuracy, hang_limit_by(others, failure))())
          results.push_back(std::move(result));
      }
    }
    std::vector<CaseResult> still_failing;
    for (CaseResult& failure : pending) {
      if (has_passed(failure, results)) {
        replace_failure(failure, results, measured);
        passed.push_back(std::move(failure));
      } else if (failure.status != Status::timeout) {
        // A hang is not tried a second time, as each try costs its whole time limit.
        still_failing.push_back(std::move(failure));
      }
    }
    pending = std::move(still_failing);
  }
  return passed;
}

bool base_fails_too(const runner::Reading& base, const CaseResult& failure, std::size_t head_runs,
                    Seconds time_limit) {
  constexpr std::size_t kLeastRuns = 3;
  constexpr std::size_t kUsualRuns = 30;
  const Stopwatch watch;
  for (std::size_t run = 0;
       run < kLeastRuns || (run < std::max(kUsualRuns, 5 * head_runs) && watch.elapsed() < time_limit);
       ++run) {
    const std::vector<CaseResult> results = base();
    const auto is_of_case = [&](const CaseResult& result) { return result.id == failure.id; };
    const auto found = std::ranges::find_if(results, is_of_case);
    if (found == results.end() ? failure.reason == runner::kNotPrinted
                               : judge::is_same_failure(*found, failure))
      return true;
  }
  return false;
}

}  // namespace pawl::flows
