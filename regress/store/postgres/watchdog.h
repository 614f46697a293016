// The watchdog ends the wait for a server that has stopped answering. The kernel of such a server still
// acknowledges every packet, so TCP notices nothing, and a plain time limit would cut off honest work.
#pragma once

#include <sys/types.h>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "regress/store/postgres/address.h"
#include "regress/store/postgres/connection.h"

namespace pawl::store {

// While a statement is silent, a thread looks for signs of life. If there are none within the address's
// patience, or after an interrupt, the thread shuts the socket, and the statement fails as on a lost
// connection.
class Watchdog {
 public:
  Watchdog(Address address, Endpoint endpoint);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  void set_activity(Activity activity);
  [[nodiscard]] bool has_given_up() const { return given_up_; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  void watch();
  [[nodiscard]] std::uint64_t progress() const;
  [[nodiscard]] bool pause(Lock& lock, Seconds duration, std::uint64_t since);
  [[nodiscard]] bool is_slow(Lock& lock, std::uint64_t since);
  [[nodiscard]] bool stays_silent(Lock& lock, std::uint64_t since);

  Address address_;
  Endpoint endpoint_;
  FileDescriptor socket_;  // This is a copy, as libpq closes its own when the connection fails.
  std::atomic<bool> given_up_ = false;
  std::mutex mutex_;  // The thread releases the mutex only to sleep.
  std::condition_variable ended_;
  std::uint64_t steps_ = 0;
  bool waiting_ = false;
  bool ending_ = false;
  std::thread thread_;
};

// Returns whether a signal has stopped the server's first process, or any that it started.
[[nodiscard]] bool has_suspended_process(pid_t server);

}  // namespace pawl::store
