#include "regress/store/postgres/database.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <libpq-fe.h>
#include <unistd.h>
#include <string_view>

#include "core/error.h"
#include "core/process/interrupt.h"
#include "core/text/text.h"
#include "regress/store/postgres/watchdog.h"

namespace pawl::store {
namespace {

// The limits keep a stuck process from holding up the others, or waiting on them, for ever.
constexpr const char* kSettings =
    "SET LOCAL bytea_output = hex; SET LOCAL jit = off; SET LOCAL client_min_messages = error; "
    "SET LOCAL lock_timeout = '5min'; SET LOCAL idle_in_transaction_session_timeout = '2min'";

// libpq prints the notices that come while it connects, before libpqxx can silence them.
class MutedStandardError {
 public:
  MutedStandardError() : original_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
    const FileDescriptor nothing(open("/dev/null", O_WRONLY | O_CLOEXEC));
    if (original_.is_open() && nothing.is_open()) dup2(nothing.get(), STDERR_FILENO);
  }
  ~MutedStandardError() {
    if (original_.is_open()) dup2(original_.get(), STDERR_FILENO);
  }

 private:
  FileDescriptor original_;
};

std::string cause_of(const SqlFailure& failure) {
  constexpr std::size_t kLongestCause = 400;
  const std::vector<std::string> lines = non_empty_lines(failure.what());
  std::string cause = lines.empty() ? "no reason given" : trim(lines.front());
  if (cause.starts_with("ERROR:")) cause = trim(cause.substr(cause.find(':') + 1));
  return shorten(printable(cause), kLongestCause);
}

std::string remedy_for(const SqlFailure& failure, const Address& address) {
  const std::string& code = failure.code();
  if (code == "42501") return "use a role with the rights that docs/database.md lists";
  if (code == "25006") return "it is read-only, so use the primary server and a role that may write";
  if (code == "53100") return "free some space on its disk";
  if (code == "55P03") return "another session has held a lock for minutes, so end it or try again";
  if (code == "42P07") return "its schema 'pawl' holds something else, so use another database";
  return address.remedy;
}

EnvironmentError no_answer_from(const Address& address) {
  return EnvironmentError(fmt::format(
      "{} has not answered for {}; {}, or allow it longer with PAWL_DATABASE_TIMEOUT", address.description,
      format_duration(address.patience),
      address.is_private ? "resume or end its postgres processes" : "check the server and the network"));
}

}  // namespace

Database::Database(Address address) : address_(std::move(address)) {
  try {
    const HiddenVariables hidden(address_);
    const MutedStandardError muted;
    connection_ = std::make_unique<Connection>(address_.conninfo);
    watchdog_ = std::make_unique<Watchdog>(address_, connection_->endpoint());
    connection_->report_waits_to([this](Activity activity) { watchdog_->set_activity(activity); });
  } catch (const SqlFailure& failure) {
    throw_if_interrupted();
    throw EnvironmentError(fmt::format("cannot connect to {}: {}; {}", address_.description,
                                       cause_of(failure), address_.remedy));
  }
}

Database::~Database() = default;

template <typename Statement>
auto Database::watched(Statement statement) {
  try {
    return statement(*connection_);
  } catch (const SqlFailure& failure) {
    if (watchdog_->has_given_up()) {
      throw_if_interrupted();
      throw no_answer_from(address_);
    }
    throw EnvironmentError(fmt::format("cannot use {}: {}; {}", address_.description, cause_of(failure),
                                       remedy_for(failure, address_)));
  }
}

std::vector<ResultRow> Database::execute(const std::string& sql, const Fields& parameters) {
  std::vector<Fields> result =
      watched([&](Connection& connection) { return connection.execute(sql, parameters); });
  std::vector<ResultRow> rows;
  rows.reserve(result.size());
  for (Fields& fields : result) rows.emplace_back(std::move(fields));
  return rows;
}

void Database::vacuum(const std::string& table) { execute("VACUUM (ANALYZE) " + table, {}); }

Transaction::Transaction(Database& database, Access access) : database_(database) {
  query(fmt::format("BEGIN ISOLATION LEVEL {}; {}",
                    access == Access::read ? "REPEATABLE READ READ ONLY" : "READ COMMITTED", kSettings));
}

Transaction::~Transaction() {
  try {
    if (!committed_) query("ROLLBACK");
  } catch (const std::exception&) {
    // The connection is lost, and with it the transaction.
  }
}

void Transaction::lock(int key) {
  constexpr int kPawlLocks = 0x7061776C;  // This spells "pawl", as other programs may share the database.
  query("SELECT pg_advisory_xact_lock($1::integer, $2::integer)", kPawlLocks, key);
}

void Transaction::commit() {
  query("COMMIT");
  committed_ = true;
}

std::int64_t Transaction::copy_in(const std::string& sql, const CopySource& source) {
  return database_.watched([&](Connection& connection) { return connection.copy_in(sql, source); });
}

std::int64_t Transaction::copy_out(const std::string& sql, const CopySink& sink) {
  return database_.watched([&](Connection& connection) { return connection.copy_out(sql, sink); });
}

void Transaction::copy_rows(const std::string& target, std::size_t count,
                            const std::function<void(std::size_t, CopyRows&)>& add_rows) {
  using namespace std::string_view_literals;
  // The header has COPY's signature, no flags and no extension.
  constexpr std::string_view kHeader = "PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0"sv;
  constexpr std::string_view kTrailer = "\xFF\xFF";
  constexpr std::size_t kPieceBytes = std::size_t{1} << 15;
  if (count == 0) return;
  CopyRows rows;
  std::size_t next = 0;
  copy_in("COPY " + target + " FROM STDIN (FORMAT binary)", [&]() -> std::string_view {
    if (next == count) return {};
    rows.bytes = next == 0 ? kHeader : "";
    while (next < count && rows.bytes.size() < kPieceBytes) add_rows(next++, rows);
    if (next == count) rows.bytes += kTrailer;
    return rows.bytes;
  });
}

void Transaction::allow_long_work() {
  // With row security on, a role that may see only some rows would miss the others without a word.
  query(
      "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = '20min'; "
      "SET LOCAL row_security = off");
}

bool is_ready(const Address& address) {
  const HiddenVariables hidden(address);
  const Stopwatch watch;
  const PGPing answer = PQping(address.conninfo.c_str());
  // A server that is starting, or is gone, is known at once. Before version 17, libpq may be a second early.
  if (answer == PQPING_NO_RESPONSE && address.patience > Seconds::zero() &&
      watch.elapsed() > address.patience - Seconds(1)) {
    throw no_answer_from(address);
  }
  return answer == PQPING_OK;
}

}  // namespace pawl::store
