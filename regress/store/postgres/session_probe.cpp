#include "regress/store/postgres/session_probe.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <poll.h>
#include <sys/socket.h>
#include <array>
#include <fstream>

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

}  // namespace

SessionProbe::SessionProbe(const Address& address, const Endpoint& endpoint)
    : handle_(start_connecting(address, endpoint), PQfinish), process_(endpoint.process), awaited_(POLLOUT) {
  PQsetNoticeProcessor(
      handle_.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  if (PQstatus(handle_.get()) == CONNECTION_BAD) conclude(Answer::no_sign);
}

void SessionProbe::advance() {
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

void SessionProbe::connect() {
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

void SessionProbe::read_answer() {
  const bool is_open = PQconsumeInput(handle_.get()) == 1;
  if (is_open && PQisBusy(handle_.get()) == 1) return;
  const std::unique_ptr<PGresult, decltype(&PQclear)> answer(is_open ? PQgetResult(handle_.get()) : nullptr,
                                                             PQclear);
  conclude(PQntuples(answer.get()) > 0 ? Answer::no_sign : Answer::at_work);
}

void SessionProbe::conclude(Answer answer) {
  answer_ = answer;
  handle_.reset();
}

bool is_suspended(const Endpoint& endpoint) {
  const std::string& host = endpoint.numeric_host;
  return (host.empty() || host.starts_with("127.") || host == "::1") &&
         is_suspended_postgres(endpoint.process);
}

bool has_suspended_process(pid_t server) {
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", server));
  for (pid_t child = 0; children >> child;) {
    if (is_suspended_postgres(child)) return true;
  }
  return is_suspended_postgres(server);
}

}  // namespace pawl::store
