// This file sends mail through libcurl, always encrypted.
#include <fmt/core.h>

#include "core/io/log.h"
#include "core/text/text.h"
#include "regress/notify/curl_handle.h"
#include "regress/notify/retry.h"
#include "regress/notify/senders.h"

namespace pawl::notify {
namespace {

struct Server {
  std::string url;  // Without the login.
  std::string user;
  std::string password;
  bool is_loopback = false;
};

// The login is split off here, at the last '@': user names are often addresses, and libcurl would take a
// '/' in a password for the end of the host.
Server server_of(const Receiver& receiver) {
  const std::string url = secret_url(receiver);
  const std::size_t scheme_end = url.find("://");
  const std::string scheme = scheme_end == std::string::npos ? "" : lower(url.substr(0, scheme_end));
  const std::string rest = scheme.empty() ? "" : url.substr(scheme_end + 3);
  const std::size_t at = rest.rfind('@');
  const std::string login = at == std::string::npos ? "" : rest.substr(0, at);
  const std::string place = at == std::string::npos ? rest : rest.substr(at + 1);
  const std::optional<Origin> origin = Origin::of("http://" + place);
  if (!origin || (scheme != "smtp" && scheme != "smtps")) {
    throw InputError(receiver.url_variable +
                     " is not a mail server's URL; set it to smtp://USER:PASSWORD@HOST:587, without quotes");
  }
  const std::size_t colon = login.find(':');
  return {scheme + "://" + place, percent_decoded(login.substr(0, colon)),
          colon == std::string::npos ? "" : percent_decoded(login.substr(colon + 1)), origin->is_loopback()};
}

struct Attempt {
  std::string_view unsent;
  CURLcode code = CURLE_OK;
  std::string refusal;  // The server's last line with a 4xx or 5xx code.
};

std::size_t give_message(char* buffer, std::size_t /*one*/, std::size_t room, Attempt* attempt) {
  const std::size_t size = attempt->unsent.copy(buffer, room);
  attempt->unsent.remove_prefix(size);
  return size;
}

std::size_t take_reply(char* data, std::size_t /*one*/, std::size_t size, Attempt* attempt) {
  const std::string_view line(data, size);
  if (line.starts_with('4') || line.starts_with('5')) attempt->refusal = trim(line);
  return size;
}

Attempt try_once(const Server& server, const Receiver& receiver, const std::string& message) {
  Attempt attempt{message};
  CurlHandle curl(server.url, server.is_loopback, Seconds(60));
  // Any weaker setting lets the server, or an attacker in between, turn encryption off.
  curl.set(CURLOPT_USE_SSL, static_cast<long>(CURLUSESSL_ALL));
  if (!receiver.ca_file.empty()) curl.set(CURLOPT_CAINFO, receiver.ca_file.c_str());
  if (!server.user.empty()) {
    curl.set(CURLOPT_USERNAME, server.user.c_str());
    curl.set(CURLOPT_PASSWORD, server.password.c_str());
  }
  curl.set(CURLOPT_MAIL_FROM, receiver.from.c_str());
  curl.set_list(CURLOPT_MAIL_RCPT, receiver.to);
  // One closed mailbox must not silence the alerts for everyone. Only this spelling is in libcurl 7.
  curl.set(CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
  curl.set(CURLOPT_UPLOAD, 1L);
  curl.set(CURLOPT_READFUNCTION, give_message);
  curl.set(CURLOPT_READDATA, &attempt);
  curl.set(CURLOPT_HEADERFUNCTION, take_reply);
  curl.set(CURLOPT_HEADERDATA, &attempt);
  attempt.code = curl.perform();
  return attempt;
}

// Returns why the attempt failed for good, or empty text if trying again may help.
std::string final_cause(const Attempt& attempt, const std::string& words) {
  if (attempt.refusal.starts_with('4')) return {};
  switch (attempt.code) {
    case CURLE_USE_SSL_FAILED:
      return "does not offer STARTTLS, and pawl sends no mail unencrypted; use port 587, or smtps:// with "
             "465";
    case CURLE_PEER_FAILED_VERIFICATION:
      return "has a certificate that is not trusted for its name; check the host, or give the issuer's "
             "certificate as 'ca_file'";
    case CURLE_SSL_CACERT_BADFILE:
      return "cannot be verified, as 'ca_file' is not a readable PEM file; correct its path";
    case CURLE_SSL_CONNECT_ERROR:
      return "does not speak TLS there; use smtp:// with port 587, or smtps:// with 465";
    case CURLE_LOGIN_DENIED:
      return fmt::format("refused the login ({}); check the user and the password, where % is written %25",
                         words);
    default:
      return attempt.refusal.empty()
                 ? ""
                 : fmt::format("refused the mail ({}); check the login, 'from' and 'to'", words);
  }
}

}  // namespace

void send_mail(const Receiver& receiver, const std::string& message) {
  const Server server = server_of(receiver);
  const std::string name = "the mail server in " + receiver.url_variable;
  for (Retries retries(name);;) {
    const Attempt attempt = try_once(server, receiver, message);
    // A server that refuses a login may echo the password, encoded, so only the refusal's code is shown.
    const std::string words =
        attempt.refusal.empty()
            ? curl_easy_strerror(attempt.code)
            : quotable(attempt.code == CURLE_LOGIN_DENIED ? attempt.refusal.substr(0, 3) : attempt.refusal,
                       server.password);
    if (attempt.code == CURLE_OK) {
      if (!attempt.refusal.empty())
        warn(fmt::format("{} refused a recipient ({}); check 'to' at {}", name, words, receiver.place));
      return;
    }
    if (const std::string cause = final_cause(attempt, words); !cause.empty())
      throw EnvironmentError(fmt::format("{} {}", name, cause));
    retries.wait_after_failure(words);
  }
}

}  // namespace pawl::notify
