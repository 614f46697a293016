#include "regress/store/postgres/connection.h"

#include <libpq-fe.h>
#include <sys/socket.h>
#include <cstdlib>
#include <new>
#include <pqxx/pqxx>

// Each version of libpqxx deprecates calls that the one before it requires.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace pawl::store {
namespace {

constexpr Oid kByteaOid = 17;

pqxx::result execute_with(pqxx::nontransaction& session, const std::string& sql, const Fields& parameters) {
#if PQXX_VERSION_MAJOR < 7
  pqxx::internal::parameterized_invocation call = session.parameterized(sql);
  for (const Field& field : parameters) call(pqxx::binarystring(field.value_or("")), field.has_value());
  return call.exec();
#else
  pqxx::params values;
  for (const Field& field : parameters) {
    if (field) {
      values.append(pqxx::binary_cast(*field));
    } else {
      values.append();
    }
  }
  return session.exec_params(sql, values);
#endif
}

// Each version of libpqxx has another type for a bytea, so libpq converts it.
std::string bytes_of(const char* bytea) {
  std::size_t size = 0;
  const std::unique_ptr<unsigned char, decltype(&PQfreemem)> bytes(
      PQunescapeBytea(reinterpret_cast<const unsigned char*>(bytea), &size), PQfreemem);
  if (!bytes) throw std::bad_alloc();
  return std::string(reinterpret_cast<const char*>(bytes.get()), size);
}

template <typename Action>
auto translating_failures(Action action) {
  try {
    return action();
  } catch (const pqxx::insufficient_privilege& error) {
    throw SqlFailure(error.what(), "42501");  // libpqxx drops this error's code.
  } catch (const pqxx::sql_error& error) {
    throw SqlFailure(error.what(), std::string(error.sqlstate()));
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw SqlFailure(error.what(), "");
  }
}

// libpqxx has no binary COPY and hides its handle, so libpq connects and libpqxx is given the handle.
PGconn* open_handle(const std::string& conninfo) {
  std::unique_ptr<PGconn, decltype(&PQfinish)> handle(PQconnectdb(conninfo.c_str()), PQfinish);
  if (PQstatus(handle.get()) != CONNECTION_OK) throw std::runtime_error(PQerrorMessage(handle.get()));
  PQsetNoticeProcessor(
      handle.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  return handle.release();
}

#if PQXX_VERSION_MAJOR < 7
class AdoptingPolicy : public pqxx::connectionpolicy {
 public:
  explicit AdoptingPolicy(PGconn* adopted) : connectionpolicy(""), adopted_(adopted) {}
  handle do_startconnect(handle current) override {
    return current != nullptr ? current : std::exchange(adopted_, nullptr);
  }

 private:
  PGconn* adopted_;
};

class AdoptedConnection : private AdoptingPolicy, public pqxx::connection_base {
 public:
  explicit AdoptedConnection(PGconn* adopted)
      : AdoptingPolicy(adopted), connection_base(static_cast<AdoptingPolicy&>(*this)) {
    init();
    // Reconnecting in silence would carry on outside the transaction.
    inhibit_reactivation(true);
  }
  ~AdoptedConnection() override { close(); }
};

AdoptedConnection adopt(PGconn* handle) { return AdoptedConnection(handle); }
#else
using AdoptedConnection = pqxx::connection;

AdoptedConnection adopt(PGconn* handle) { return pqxx::connection::seize_raw_connection(handle); }
#endif

using OwnedResult = std::unique_ptr<PGresult, decltype(&PQclear)>;

// A CopyStream is a COPY in progress. If it is left unfinished, it shuts the connection.
class CopyStream {
 public:
  CopyStream(PGconn* handle, const std::string& sql, ExecStatusType direction) : handle_(handle) {
    require(OwnedResult(PQexec(handle, sql.c_str()), PQclear), direction);
  }
  CopyStream(const CopyStream&) = delete;
  CopyStream& operator=(const CopyStream&) = delete;
  ~CopyStream() {
    if (!finished_) shutdown(PQsocket(handle_), SHUT_RDWR);
  }

  void send(std::string_view piece) {
    for (std::size_t sent = 0; sent < piece.size(); sent += kPieceBytes) {
      const std::string_view message = piece.substr(sent, kPieceBytes);
      if (PQputCopyData(handle_, message.data(), static_cast<int>(message.size())) != 1) fail();
    }
  }

  void send_end() {
    if (PQputCopyEnd(handle_, nullptr) != 1) fail();
  }

  // Appends rows to `piece`, and returns false once there are no more.
  bool receive(std::string& piece) {
    constexpr int kEndOfRows = -1;
    while (piece.size() < kPieceBytes) {
      char* row = nullptr;
      const int size = PQgetCopyData(handle_, &row, 0);
      const std::unique_ptr<char, decltype(&PQfreemem)> owned_row(row, PQfreemem);
      if (size == kEndOfRows) return false;
      if (size < 0) fail();
      piece.append(row, size);
    }
    return true;
  }

  std::int64_t finish() {
    const OwnedResult result(PQgetResult(handle_), PQclear);
    const OwnedResult end(PQgetResult(handle_), PQclear);
    finished_ = !end;
    require(result, PGRES_COMMAND_OK);
    return std::strtoll(PQcmdTuples(result.get()), nullptr, 10);
  }

 private:
  static constexpr std::size_t kPieceBytes = std::size_t{1} << 18;

  [[noreturn]] void fail() const { throw SqlFailure(PQerrorMessage(handle_), ""); }

  void require(const OwnedResult& result, ExecStatusType status) const {
    if (PQresultStatus(result.get()) == status) return;
    const char* code = PQresultErrorField(result.get(), PG_DIAG_SQLSTATE);
    if (code == nullptr) fail();
    throw SqlFailure(PQresultErrorMessage(result.get()), code);
  }

  PGconn* handle_;
  bool finished_ = false;
};

}  // namespace

struct Connection::Link {
  explicit Link(const std::string& conninfo) : handle(open_handle(conninfo)), connection(adopt(handle)) {}

  // libpqxx 6 frees the handle of a connection that it finds lost.
  [[nodiscard]] PGconn* live_handle() const {
    if (!connection.is_open()) throw SqlFailure("the connection is lost", "");
    return handle;
  }

  template <typename Action>
  auto waiting(Action action) const {
    struct End {
      ~End() { listener(Activity::idle); }
      const std::function<void(Activity)>& listener;
    } const end{wait_listener};
    wait_listener(Activity::waiting);
    return action();
  }

  std::function<void(Activity)> wait_listener = [](Activity /*activity*/) {};
  PGconn* handle;
  AdoptedConnection connection;
};

Connection::Connection(const std::string& conninfo)
    : link_(translating_failures([&] { return std::make_unique<Link>(conninfo); })) {}

Connection::~Connection() = default;

std::vector<Fields> Connection::execute(const std::string& sql, const Fields& parameters) {
  return translating_failures([&] {
    pqxx::nontransaction session(link_->connection);
    const pqxx::result result = link_->waiting(
        [&] { return parameters.empty() ? session.exec(sql) : execute_with(session, sql, parameters); });
    session.commit();
    std::vector<Fields> rows;
    rows.reserve(result.size());
    for (const auto& row : result) {
      Fields& fields = rows.emplace_back();
      fields.reserve(row.size());
      for (const auto& field : row) {
        if (field.is_null()) {
          fields.emplace_back();
        } else if (field.type() == kByteaOid) {
          fields.emplace_back(bytes_of(field.c_str()));
        } else {
          fields.emplace_back(std::in_place, field.c_str(), field.size());
        }
      }
    }
    return rows;
  });
}

std::int64_t Connection::copy_in(const std::string& sql, const CopySource& source) {
  CopyStream stream = link_->waiting([&] { return CopyStream(link_->live_handle(), sql, PGRES_COPY_IN); });
  for (std::string_view piece = source(); !piece.empty(); piece = source())
    link_->waiting([&] { stream.send(piece); });
  return link_->waiting([&] {
    stream.send_end();
    return stream.finish();
  });
}

std::int64_t Connection::copy_out(const std::string& sql, const CopySink& sink) {
  CopyStream stream = link_->waiting([&] { return CopyStream(link_->live_handle(), sql, PGRES_COPY_OUT); });
  std::string piece;
  for (bool has_more = true; has_more; piece.clear()) {
    has_more = link_->waiting([&] { return stream.receive(piece); });
    if (!piece.empty()) sink(piece);
  }
  return link_->waiting([&] { return stream.finish(); });
}

void Connection::report_waits_to(std::function<void(Activity)> listener) {
  link_->wait_listener = std::move(listener);
}

Endpoint Connection::endpoint() const {
  const PGconn* handle = link_->live_handle();
  return {PQsocket(handle), PQbackendPID(handle), PQhost(handle), PQhostaddr(handle), PQport(handle)};
}

}  // namespace pawl::store
