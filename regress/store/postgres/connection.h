// Connection wraps all that pawl uses of libpqxx. This header and its source must also compile as C++17.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace pawl::store {

// An empty field is NULL. A parameter is in PostgreSQL's binary format. A result is in its text format,
// except that a bytea comes as its bytes.
using Field = std::optional<std::string>;
using Fields = std::vector<Field>;

class SqlFailure : public std::runtime_error {
 public:
  SqlFailure(const std::string& message, std::string code)
      : std::runtime_error(message), code_(std::move(code)) {}
  // Returns the SQLSTATE, which is empty if the server gave none.
  [[nodiscard]] const std::string& code() const { return code_; }

 private:
  std::string code_;
};

// The data of a COPY moves in pieces that may end anywhere. A source gives an empty piece at its end.
using CopySource = std::function<std::string_view()>;
using CopySink = std::function<void(std::string_view)>;

// An Endpoint is the server that a connection reached, of all that its URL may name.
struct Endpoint {
  int socket = -1;
  int process = 0;  // The id of the session's server process. A connection pooler makes one up.
  std::string host;
  std::string numeric_host;  // Empty for a Unix socket.
  std::string port;
};

enum class Activity { waiting, idle };

// Every method throws SqlFailure if it fails. A lost connection stays lost.
class Connection {
 public:
  explicit Connection(const std::string& conninfo);
  ~Connection();

  // With no parameters, `sql` may be several statements.
  std::vector<Fields> execute(const std::string& sql, const Fields& parameters);
  // These run COPY … FROM STDIN and COPY … TO STDOUT, and return the number of rows. An exception from the
  // callback is passed on and ends the connection, as the server is then in the middle of a stream.
  std::int64_t copy_in(const std::string& sql, const CopySource& source);
  std::int64_t copy_out(const std::string& sql, const CopySink& sink);

  [[nodiscard]] Endpoint endpoint() const;
  // `listener` is called before each wait for the server, and after it.
  void report_waits_to(std::function<void(Activity)> listener);

 private:
  struct Link;
  std::unique_ptr<Link> link_;
};

}  // namespace pawl::store
