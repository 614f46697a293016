#include "core/process/interrupt.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <thread>

#include "core/error.h"

namespace pawl {
namespace {

std::atomic<bool> pending{false};

void note_interrupt(int /*signal*/) { pending = true; }

}  // namespace

void catch_interrupts() {
  struct sigaction action {};
  action.sa_handler = note_interrupt;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // SIGHUP stays ignored if pawl was started by nohup.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // With these signals ignored, the write that raised one fails instead, and pawl can say why.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void throw_if_interrupted() {
  if (pending.exchange(false)) throw Interrupted();
}

bool is_interrupt_pending() { return pending; }

void sleep_unless_interrupted(Seconds duration) {
  constexpr Seconds kSlice{0.05};
  const Stopwatch watch;
  for (Seconds left = duration; left > Seconds::zero(); left = duration - watch.elapsed()) {
    throw_if_interrupted();
    std::this_thread::sleep_for(std::min(left, kSlice));
  }
}

}  // namespace pawl
