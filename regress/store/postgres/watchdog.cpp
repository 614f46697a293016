#include "regress/store/postgres/watchdog.h"

#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <csignal>

#include "core/process/interrupt.h"
#include "regress/store/postgres/session_probe.h"

namespace pawl::store {

Watchdog::Watchdog(Address address, Endpoint endpoint)
    : address_(std::move(address)),
      endpoint_(std::move(endpoint)),
      socket_(fcntl(endpoint_.socket, F_DUPFD_CLOEXEC, 0)) {
  // A signal must interrupt what the other threads wait for, so the watchdog's thread blocks them all.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::thread([this] { watch(); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

Watchdog::~Watchdog() {
  {
    const Lock lock(mutex_);
    ending_ = true;
  }
  ended_.notify_one();
  thread_.join();
}

void Watchdog::set_activity(Activity activity) {
  const Lock lock(mutex_);
  waiting_ = activity == Activity::waiting;
  ++steps_;
}

// The count grows with each statement, and with each byte of a large statement on a slow network.
std::uint64_t Watchdog::progress() const {
  tcp_info traffic{};
  socklen_t size = sizeof traffic;
  getsockopt(socket_.get(), IPPROTO_TCP, TCP_INFO, &traffic, &size);  // A Unix socket leaves the zeros.
  return steps_ + traffic.tcpi_bytes_acked + traffic.tcpi_bytes_received;
}

// Sleeps, and returns true if the same statement is still waiting afterwards and no byte has moved.
bool Watchdog::pause(Lock& lock, Seconds duration, std::uint64_t since) {
  return !ended_.wait_for(lock, duration, [&] { return ending_; }) && waiting_ && progress() == since;
}

void Watchdog::watch() {
  Lock lock(mutex_);
  while (!ending_) {
    const std::uint64_t since = progress();
    if (!is_slow(lock, since) || !stays_silent(lock, since)) continue;
    given_up_ = true;
    shutdown(socket_.get(), SHUT_RDWR);
    return;
  }
}

// libpq goes on waiting after a signal, so an interrupt also makes a statement count as slow.
bool Watchdog::is_slow(Lock& lock, std::uint64_t since) {
  constexpr Seconds kStep{0.5};
  for (Seconds silence = kStep; pause(lock, kStep, since); silence += kStep) {
    if (is_interrupt_pending()) return true;
    if (address_.patience > Seconds::zero() && silence >= address_.patience / 4) return true;
  }
  return false;
}

// Time is counted in pauses and not by the clock, which also runs while pawl itself is suspended.
bool Watchdog::stays_silent(Lock& lock, std::uint64_t since) {
  constexpr Seconds kStep{0.02};
  // A session is also idle for a moment between two statements, so it is asked more than once.
  constexpr int kQuestions = 4;
  std::optional<SessionProbe> probe;
  Seconds next_question{};
  for (Seconds silence{}; silence < address_.patience && !is_interrupt_pending(); silence += kStep) {
    if (silence >= next_question && !(probe && probe->answer() == SessionProbe::Answer::none_yet)) {
      probe.emplace(address_, endpoint_);
      next_question = silence + address_.patience / kQuestions;
    }
    probe->advance();
    if (probe->answer() == SessionProbe::Answer::at_work && !is_suspended(endpoint_)) return false;
    if (!pause(lock, kStep, since)) return false;
  }
  return true;
}

}  // namespace pawl::store
