// This file looks for signs of life in a database session that sends nothing.
#pragma once

#include <sys/types.h>
#include <memory>

#include "regress/store/postgres/address.h"
#include "regress/store/postgres/connection.h"

struct pg_conn;

namespace pawl::store {

// A SessionProbe asks the server what the session is doing, on a connection of its own, and never blocks.
class SessionProbe {
 public:
  // The session counts as at work if the server refuses the question, or if a pooler hides the session's real
  // process id.
  enum class Answer { none_yet, at_work, no_sign };

  SessionProbe(const Address& address, const Endpoint& endpoint);

  // Takes the steps that need no waiting.
  void advance();
  [[nodiscard]] Answer answer() const { return answer_; }

 private:
  void connect();
  void read_answer();
  void conclude(Answer answer);

  std::unique_ptr<pg_conn, void (*)(pg_conn*)> handle_;
  int process_;
  short awaited_;  // The events that poll waits for.
  bool heard_ = false;
  bool asked_ = false;
  Answer answer_ = Answer::none_yet;
};

// Returns whether the session's process is on this machine and stopped by a signal. The server would call
// such a session active.
[[nodiscard]] bool is_suspended(const Endpoint& endpoint);

// Returns whether a signal has stopped the server's first process, or any that it started.
[[nodiscard]] bool has_suspended_process(pid_t server);

}  // namespace pawl::store
