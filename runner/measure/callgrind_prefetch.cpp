#include "runner/measure/callgrind_prefetch.h"

#include <algorithm>

#include "runner/machine/hardware.h"
#include "runner/measure/worker_pool.h"

namespace pawl::runner {

CaseProcess::CaseProcess(const PlannedCase& planned) : pool(planned.pool()) {
  if (planned.measure == Measure::instructions) {
    const char* threads =
        planned.catalog->counts_all_threads ? "--collect-atstart=yes" : "--collect-atstart=no";
    worker = std::make_unique<Worker>(
        callgrind.emplace().wrap(planned.catalog->command, {overhead::kStartedByProgram, threads}),
        planned.timeout);
  } else if (pool != nullptr) {
    worker = pool->take(planned.empty_result.id, planned.worker_command(), planned.timeout);
  } else {
    worker = std::make_unique<Worker>(planned.worker_command(), planned.timeout);
  }
}

void CaseProcess::end() {
  if (pool != nullptr) return pool->give_back(std::move(worker));
  worker->quit();
}

std::unique_ptr<CaseProcess> CallgrindPrefetch::take(std::size_t index) {
  // Loading takes about four times as long as a small count, so more processes would only hold memory.
  constexpr int kMostProcesses = 4;
  if (cases_[index].skip_reason || cases_[index].measure != Measure::instructions ||
      cases_[index].catalog->adapter)
    return nullptr;
  // There is one more process than cores, as a process that has loaded leaves its core idle.
  int room = std::min(usable_cores() + 1, kMostProcesses);
  for (std::size_t next = index; next < cases_.size() && room > 0; ++next) {
    if (cases_[next].skip_reason) continue;
    if (cases_[next].measure != Measure::instructions || cases_[next].catalog->adapter) break;
    if (!started_.contains(next)) started_.emplace(next, std::make_unique<CaseProcess>(cases_[next]));
    --room;
  }
  return std::move(started_.extract(index).mapped());
}

}  // namespace pawl::runner
