// An Address says where a server is, in the form that libpq takes and in one that is safe to print.
#pragma once

#include <map>
#include <string>

#include "core/io/files.h"
#include "core/text/clock.h"

namespace pawl::store {

inline constexpr const char* kPrivateRole = "pawl";
inline constexpr const char* kPrivateDatabase = "postgres";
inline constexpr const char* kPrivatePort = "5432";  // The port is only a part of the socket's name.

struct Address {
  std::string conninfo;
  std::string description;  // "the database results at db.example.com:5432", with no password.
  std::string remedy;       // What to do when the server does not answer.
  bool is_private = false;
  Seconds patience{};  // How long the server may give no sign of life. Zero is for ever.
};

// Hides the PG* variables while a connection to the private server is made. libpq fills in a connection
// string from them, but they are meant for other servers, and some, such as PGSERVICE, cannot be overridden.
class HiddenVariables {
 public:
  explicit HiddenVariables(const Address& address);
  HiddenVariables(const HiddenVariables&) = delete;
  HiddenVariables& operator=(const HiddenVariables&) = delete;
  ~HiddenVariables();

 private:
  std::map<std::string, std::string> hidden_;
};

// Adds time limits that the URL does not set. Throws EnvironmentError, which never quotes the URL.
[[nodiscard]] Address external_address(const std::string& url);

[[nodiscard]] Address private_address(const fs::path& socket_folder, const fs::path& store_folder);
[[nodiscard]] std::string private_url(const fs::path& socket_folder);

}  // namespace pawl::store
