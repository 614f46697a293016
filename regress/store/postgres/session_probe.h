// Signs of life of a session that sends nothing.
#pragma once

#include <sys/types.h>
#include <memory>

#include "regress/store/postgres/address.h"
#include "regress/store/postgres/connection.h"

struct pg_conn;

namespace pawl::store {

// Asks the server what the session is doing, on a connection of its own. It never blocks.
class SessionProbe {
 public:
  // A server that refuses the question has the benefit of the doubt, as has a pooler, whose numbers for
  // sessions are its own.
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
  short awaited_;  // As poll's events.
  bool heard_ = false;
  bool asked_ = false;
  Answer answer_ = Answer::none_yet;
};

// Whether the session's process is on this machine, and stopped by a signal. The server
// itself would call it active.
[[nodiscard]] bool is_suspended(const Endpoint& endpoint);

// The same of a server's first process, or of any that it started.
[[nodiscard]] bool has_suspended_process(pid_t server);

}  // namespace pawl::store
