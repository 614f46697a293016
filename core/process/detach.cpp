#include "core/process/detach.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <algorithm>
#include <csignal>

namespace pawl {
namespace {

void close_from_to(unsigned first, unsigned last) {
  if (close_range(first, last, 0) == 0) return;
  // close_range() fails before Linux 5.9, and behind an old seccomp profile.
  constexpr unsigned kHighestLikely = 4095;
  for (unsigned number = first; number <= std::min(last, kHighestLikely); ++number) close(number);
}

}  // namespace

void detach_as(const char* name) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  setsid();
  prctl(PR_SET_NAME, name);
}

void close_all_except(std::vector<int> kept) {
  std::sort(kept.begin(), kept.end());
  const int nothing = open("/dev/null", O_RDWR);
  int first = 0;
  for (; first <= STDERR_FILENO; ++first) {
    if (nothing >= 0 && !std::binary_search(kept.begin(), kept.end(), first)) dup2(nothing, first);
  }
  for (const int number : kept) {
    if (number > first) close_from_to(first, number - 1);
    first = std::max(first, number + 1);
  }
  close_from_to(first, ~0U);
}

}  // namespace pawl
