// Opens and closes the region in which the probe works.
#include "preload/probe/region.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "preload/next.h"

namespace pawl::probe {
namespace {

int clocked_work = 0;

int work_in(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? 0 : static_cast<int>(std::strtol(text, nullptr, 10));
}

__attribute__((constructor)) void start_probe() {
  if (!open_log()) return;
  pthread_atfork(nullptr, nullptr, restart_sampling_in_fork);
  clocked_work = work_in(kClockedVariable);
  pawl_probe(work_in(kWholeVariable));
}

}  // namespace

bool is_main_thread() { return syscall(SYS_gettid) == getpid(); }

std::uint64_t nanoseconds_on(int clock) {
  timespec now{};
  PAWL_NEXT(clock_gettime)(clock, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

}  // namespace pawl::probe

PAWL_EXPORT void pawl_probe(int work) {
  using namespace pawl::probe;
  if ((current_work.exchange(0) & kCountHeap) != 0) end_heap_region();
  if ((work & (kCountHeap | kTraceHeap)) != 0) begin_heap_region();
  if ((work & kSampleTime) != 0) start_sampling();
  current_work = work;
}

// Google Benchmark reads a processor-time clock exactly when it starts, pauses, resumes or stops its timer.
PAWL_EXPORT int clock_gettime(clockid_t clock, timespec* time) noexcept {  // NOLINT(*-parameter-name)
  using namespace pawl::probe;
  if (clocked_work != 0 && (clock == CLOCK_THREAD_CPUTIME_ID || clock == CLOCK_PROCESS_CPUTIME_ID) &&
      is_main_thread())
    pawl_probe(current_work == 0 ? clocked_work : 0);
  return PAWL_NEXT(clock_gettime)(clock, time);
}
