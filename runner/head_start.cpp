#include "runner/head_start.h"

#include <algorithm>

#include "runner/hardware.h"

namespace pawl {

CaseProcess::CaseProcess(const PlannedCase& planned)
    : callgrind(planned.measure == Measure::instructions ? std::make_optional<CallgrindRun>() : std::nullopt),
      worker(callgrind ? callgrind->wrap(planned.catalog->command, planned.catalog->counts_all_threads
                                                                       ? CountedThreads::all
                                                                       : CountedThreads::calling)
                       : planned.worker_command(),
             planned.timeout) {}

std::unique_ptr<CaseProcess> HeadStart::take(std::size_t index) {
  // Loading takes about four times as long as a small count, so more would only hold memory.
  constexpr int kMostProcesses = 4;
  if (cases_[index].skip_reason || cases_[index].measure != Measure::instructions) return nullptr;
  // One more than the cores, as a process that has loaded leaves its core idle.
  int room = std::min(usable_cores() + 1, kMostProcesses);
  for (std::size_t next = index; next < cases_.size() && room > 0; ++next) {
    if (cases_[next].skip_reason) continue;
    if (cases_[next].measure != Measure::instructions) break;
    if (!started_.contains(next)) started_.emplace(next, std::make_unique<CaseProcess>(cases_[next]));
    --room;
  }
  return std::move(started_.extract(index).mapped());
}

}  // namespace pawl
