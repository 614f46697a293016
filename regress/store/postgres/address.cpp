#include "regress/store/postgres/address.h"

#include <fmt/core.h>
#include <libpq-fe.h>
#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "core/error.h"
#include "core/process/environment.h"
#include "core/results/run.h"
#include "core/text/text.h"

namespace pawl::store {
namespace {

std::string conninfo_of(TextMap options) {
  options.insert({{"fallback_application_name", "pawl"},
                  {"keepalives_idle", "30"},
                  {"keepalives_interval", "10"},
                  {"keepalives_count", "3"},
                  {"tcp_user_timeout", "60000"}});
  options["client_encoding"] = "UTF8";
  std::string text;
  for (const auto& [keyword, value] : options) {
    text += keyword + "='";
    for (const char letter : value) {
      if (letter == '\'' || letter == '\\') text += '\\';
      text += letter;
    }
    text += "' ";
  }
  return text;
}

EnvironmentError malformed(std::string_view cause) {
  return EnvironmentError(fmt::format(
      "PAWL_DATABASE_URL is not a PostgreSQL URL ({}); write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
      "with @ / % and spaces in a password as %40 %2F %25 %20",
      cause));
}

// libpq's own message quotes the text at fault, which may be the password.
std::string_view parse_failure_cause(std::string_view message) {
  if (message.starts_with("invalid percent") || message.starts_with("forbidden value"))
    return "a bad % escape";
  if (message.starts_with("invalid URI query") || message.starts_with("invalid connection option")) {
    return "an unknown option";
  }
  return message.starts_with("missing \"=\"") ? "it does not begin with postgresql://" : "bad syntax";
}

TextMap parse_options(const std::string& url) {
  char* message = nullptr;
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse(url.c_str(), &message), PQconninfoFree);
  const std::unique_ptr<char, decltype(&PQfreemem)> owned_message(message, PQfreemem);
  if (!parsed) throw malformed(parse_failure_cause(message != nullptr ? message : ""));
  TextMap options;
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) options.emplace(option->keyword, option->val);
  }
  return options;
}

std::string option_or(const TextMap& options, const std::string& keyword, const std::string& otherwise) {
  const auto found = options.find(keyword);
  return found == options.end() || found->second.empty() ? otherwise : found->second;
}

// A bare @ or / ends a password early, and its rest is then read, and printed, as a host, port or name.
void refuse_spilt_password(const std::string& url, const TextMap& options) {
  if (option_or(options, "port", "").find_first_not_of("0123456789, ") != std::string::npos) {
    throw malformed("the port is not a number");
  }
  if (!url.starts_with("postgres")) return;
  const std::size_t credentials_end = url.find_first_of("@/", url.find("//") + 2);
  if (credentials_end == std::string::npos) return;
  const std::size_t stray = url.find('@', credentials_end + 1);
  if (stray < url.find('?', credentials_end)) throw malformed("an @ after the start of the host");
}

// Returns PAWL_DATABASE_TIMEOUT in whole seconds, as libpq takes it.
std::optional<std::string> chosen_timeout() {
  constexpr const char* kVariable = "PAWL_DATABASE_TIMEOUT";
  constexpr Seconds kShortest{2};  // libpq allows no less.
  constexpr Seconds kLongest = std::chrono::days(1);
  const std::optional<std::string> text = environment_variable(kVariable);
  if (!text) return std::nullopt;
  return std::to_string(
      std::lround(std::clamp(parse_duration(*text, kVariable), kShortest, kLongest).count()));
}

// libpq refuses a timeout that is no number, and waits for ever on one that is not positive.
Seconds patience_of(const std::string& timeout) {
  return Seconds(std::max(0, parse_integer(trim(timeout)).value_or(0)));
}

}  // namespace

HiddenVariables::HiddenVariables(const Address& address) {
  if (address.is_private) hidden_ = whole_environment();
  std::erase_if(hidden_, [](const auto& variable) { return !variable.first.starts_with("PG"); });
  for (const auto& [name, value] : hidden_) unsetenv(name.c_str());
}

HiddenVariables::~HiddenVariables() {
  for (const auto& [name, value] : hidden_) setenv(name.c_str(), value.c_str(), 1);
}

Address external_address(const std::string& url) {
  const std::string text = trim(url);
  if (text.empty()) throw malformed("it is blank");
  TextMap options = parse_options(text);
  refuse_spilt_password(text, options);
  options.emplace("connect_timeout",
                  chosen_timeout().value_or(environment_variable("PGCONNECT_TIMEOUT").value_or("10")));
  const std::string name = option_or(options, "dbname", "");
  const std::string port = option_or(options, "port", "");
  return {.conninfo = conninfo_of(options),
          .description =
              fmt::format("the database {}at {}{}", name.empty() ? "" : "'" + name + "' ",
                          option_or(options, "host", option_or(options, "hostaddr", "the default host")),
                          port.empty() ? "" : ":" + port),
          .remedy = "check that the server is up and that PAWL_DATABASE_URL is right",
          .patience = patience_of(options.at("connect_timeout"))};
}

Address private_address(const fs::path& socket_folder, const fs::path& store_folder) {
  const std::string timeout = chosen_timeout().value_or("30");
  return {.conninfo = conninfo_of({{"host", socket_folder.string()},
                                   {"port", kPrivatePort},
                                   {"user", kPrivateRole},
                                   {"dbname", kPrivateDatabase},
                                   {"connect_timeout", timeout}}),
          .description = "the private store in " + store_folder.string(),
          .remedy = fmt::format("see {}, and try again", (store_folder / "server.log").string()),
          .is_private = true,
          .patience = patience_of(timeout)};
}

std::string private_url(const fs::path& socket_folder) {
  return fmt::format("postgresql://{}@{}:{}/{}", kPrivateRole, percent_encoded(socket_folder.string()),
                     kPrivatePort, kPrivateDatabase);
}

}  // namespace pawl::store
