// Samples the main thread's stack by the wall clock, as a clock of processor time ticks far too seldom.
#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "preload/next.h"
#include "preload/probe/region.h"

namespace pawl::probe {
namespace {

// A process ignores this signal by default, so one that is pending at an exec does no harm.
constexpr int kSignal = SIGURG;
constexpr std::uint64_t kMeanGap = 100'000;
constexpr int kMostIdleTicks = 1000;

timer_t timer;
bool has_timer = false;
std::atomic<int> ticks_left = 0;
std::uint64_t ticks = 0;

// A long run takes ever fewer samples, each of which stands for several, so that its log stays small.
std::uint64_t weight_of_sample() { return 1 + std::min<std::uint64_t>(ticks / 10'000, 1000); }

// Whether the calling thread has run for most of the time since it last set its marks.
struct Activity {
  std::uint64_t wall = 0;
  std::uint64_t used = 0;

  void mark() { *this = {nanoseconds_on(CLOCK_MONOTONIC), nanoseconds_on(CLOCK_THREAD_CPUTIME_ID)}; }
  [[nodiscard]] bool is_busy() const {
    return 2 * (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) - used) > nanoseconds_on(CLOCK_MONOTONIC) - wall;
  }
};
__attribute__((tls_model("initial-exec"))) thread_local Activity activity;

// The timer fires once, so the handler's own time is never sampled. The gap varies, so that it cannot keep
// step with a loop.
void arm() {
  const std::uint64_t gap = (kMeanGap / 2 + ticks * 61'803 % kMeanGap) * weight_of_sample();
  ++ticks;
  const itimerspec once{.it_value = {.tv_nsec = static_cast<long>(gap)}};
  activity.mark();
  timer_settime(timer, 0, &once, nullptr);
}

void signal_another_thread() {
  alignas(dirent64) std::array<char, 4096> entries{};
  std::array<pid_t, 128> others{};
  std::size_t count = 0;
  const int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const ssize_t size = getdents64(folder, entries.data(), entries.size());
  close(folder);
  for (ssize_t at = 0; at < size && count < others.size();) {
    const auto& entry = *reinterpret_cast<const dirent64*>(entries.data() + at);
    const auto thread = static_cast<pid_t>(std::strtol(entry.d_name, nullptr, 10));
    if (thread != 0 && thread != getpid()) others[count++] = thread;
    at += entry.d_reclen;
  }
  if (count > 0) syscall(SYS_tgkill, getpid(), others[ticks % count], kSignal);
}

void take_sample(int /*signal*/) {
  const int error = errno;
  const bool is_wanted = (current_work & kSampleTime) != 0;
  const bool is_busy = activity.is_busy();
  if (!is_main_thread()) {
    if (is_wanted && is_busy) write_record({.kind = Kind::thread, .count = 1});
    activity.mark();
  } else if (is_wanted) {
    write_record({.kind = Kind::time, .count = weight_of_sample()});
    if (!is_busy) signal_another_thread();
    ticks_left = kMostIdleTicks;
    arm();
  } else if (--ticks_left > 0) {
    arm();
  }
  errno = error;
}

}  // namespace

void start_sampling() {
  if (!has_timer) {
    struct sigaction action {};
    action.sa_handler = take_sample;
    action.sa_flags = SA_RESTART;
    sigaction(kSignal, &action, nullptr);
    sigevent event{.sigev_signo = kSignal, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = getpid();
    has_timer = timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
  }
  if (!has_timer || ticks_left.exchange(kMostIdleTicks) > 0) return;
  ticks = 0;
  arm();
}

void restart_sampling_in_fork() {
  has_timer = false;
  ticks_left = 0;
  if ((current_work & kSampleTime) != 0) start_sampling();
}

}  // namespace pawl::probe

// A sample would otherwise end a sleep, which may be the very cost that is looked for.
PAWL_EXPORT int nanosleep(const timespec* length, timespec* left) {  // NOLINT(*-parameter-name)
  if (pawl::probe::ticks_left <= 0) return PAWL_NEXT(nanosleep)(length, left);
  timespec rest = *length;
  int result = 0;
  while ((result = PAWL_NEXT(nanosleep)(&rest, &rest)) != 0 && errno == EINTR) continue;
  return result;
}

PAWL_EXPORT int usleep(useconds_t length) {  // NOLINT(*-parameter-name)
  const timespec time{length / 1'000'000, static_cast<long>(length % 1'000'000) * 1000};
  return nanosleep(&time, nullptr);
}
