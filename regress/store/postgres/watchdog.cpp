#include "regress/store/postgres/watchdog.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <libpq-fe.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <array>
#include <csignal>
#include <fstream>
#include <memory>

#include "core/process/interrupt.h"

namespace pawl::store {
namespace {

PGconn* start_connecting(const Address& address, const Endpoint& endpoint) {
  const HiddenVariables hidden(address);
  // libpq expands "dbname" as a whole connection string. The other keywords narrow its list of servers to the
  // one in use.
  const std::array<const char*, 5> keywords{"dbname", "host", "hostaddr", "port", nullptr};
  const std::array<const char*, 5> values{address.conninfo.c_str(), endpoint.host.c_str(),
                                          endpoint.numeric_host.c_str(), endpoint.port.c_str(), nullptr};
  return PQconnectStartParams(keywords.data(), values.data(), 1);
}

// The process's name is checked too, because the id may be from another container.
bool is_suspended_postgres(pid_t process) {
  std::string number;
  std::string name;
  char state = '\0';
  std::ifstream(fmt::format("/proc/{}/stat", process)) >> number >> name >> state;
  return (name == "(postgres)" || name == "(postmaster)") && state == 'T';
}

// Returns whether the session's process is on this machine and stopped by a signal. The server would call
// such a session active.
bool is_suspended(const Endpoint& endpoint) {
  const std::string& host = endpoint.numeric_host;
  return (host.empty() || host.starts_with("127.") || host == "::1") &&
         is_suspended_postgres(endpoint.process);
}

// A SessionProbe asks the server what the session is doing, on a connection of its own, and never blocks.
class SessionProbe {
 public:
  // The session counts as at work if the server refuses the question, or if a pooler hides the session's real
  // process id.
  enum class Answer { none_yet, at_work, no_sign };

  SessionProbe(const Address& address, const Endpoint& endpoint)
      : handle_(start_connecting(address, endpoint), PQfinish), process_(endpoint.process) {
    PQsetNoticeProcessor(
        handle_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
    if (PQstatus(handle_.get()) == CONNECTION_BAD) conclude(Answer::no_sign);
  }

  // Takes the steps that need no waiting.
  void advance() {
    while (answer_ == Answer::none_yet) {
      pollfd socket{.fd = PQsocket(handle_.get()), .events = awaited_};
      if (poll(&socket, 1, 0) <= 0) return;
      if (asked_) {
        read_answer();
      } else {
        connect();
      }
    }
  }

  [[nodiscard]] Answer answer() const { return answer_; }

 private:
  void connect() {
    char byte = 0;
    if (awaited_ == POLLIN && recv(PQsocket(handle_.get()), &byte, 1, MSG_PEEK | MSG_DONTWAIT) > 0)
      heard_ = true;
    const PostgresPollingStatusType status = PQconnectPoll(handle_.get());
    awaited_ = status == PGRES_POLLING_WRITING ? POLLOUT : POLLIN;
    if (status == PGRES_POLLING_OK) {
      const std::string question = fmt::format(
          "SELECT FROM (SELECT) AS one LEFT JOIN pg_stat_activity ON pid = {} AND usename = session_user "
          "WHERE state LIKE 'idle%' OR pid IS NULL AND pg_backend_pid() = {}",
          process_, PQbackendPID(handle_.get()));
      asked_ = PQsendQuery(handle_.get(), question.c_str()) == 1;
      if (!asked_) conclude(Answer::at_work);
    }
    if (status == PGRES_POLLING_FAILED) conclude(heard_ ? Answer::at_work : Answer::no_sign);
  }

  void read_answer() {
    const bool is_open = PQconsumeInput(handle_.get()) == 1;
    if (is_open && PQisBusy(handle_.get()) == 1) return;
    const std::unique_ptr<PGresult, decltype(&PQclear)> answer(is_open ? PQgetResult(handle_.get()) : nullptr,
                                                               PQclear);
    conclude(PQntuples(answer.get()) > 0 ? Answer::no_sign : Answer::at_work);
  }

  void conclude(Answer answer) {
    answer_ = answer;
    handle_.reset();
  }

  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_;
  int process_;
  short awaited_ = POLLOUT;  // The events that poll waits for.
  bool heard_ = false;
  bool asked_ = false;
  Answer answer_ = Answer::none_yet;
};

}  // namespace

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

bool has_suspended_process(pid_t server) {
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", server));
  for (pid_t child = 0; children >> child;) {
    if (is_suspended_postgres(child)) return true;
  }
  return is_suspended_postgres(server);
}

}  // namespace pawl::store
