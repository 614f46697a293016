// This file makes HTTP requests through libcurl. No message names more of a URL than its origin, as the rest
// can be a secret.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/text/clock.h"

namespace pawl::notify {

struct HttpRequest {
  std::string method;
  std::string url;
  std::string token;                 // Sent as a bearer token, unless empty.
  std::vector<std::string> headers;  // "Name: value".
  std::string json;                  // The body, unless empty.
  Seconds time_limit{60};
};

struct HttpReply {
  long status = 0;                             // The status is 0 if no whole reply came.
  std::string failure;                         // Why no reply came.
  bool was_sent = true;                        // False where the server cannot have acted on the request.
  std::map<std::string, std::string> headers;  // The names are in lower case.
  std::string body;

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
  // Returns empty text if the reply has no such header.
  [[nodiscard]] std::string header(const std::string& name) const;
  // Returns text such as "status 502", or the failure.
  [[nodiscard]] std::string describe() const;
};

struct Origin {
  std::string scheme;
  std::string host;
  std::string port;

  // Returns nothing unless `url` is a whole http or https URL.
  [[nodiscard]] static std::optional<Origin> of(const std::string& url);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_loopback() const;
  bool operator==(const Origin&) const = default;
};

// Returns the token without the blanks around it. Throws InputError if it could not be a header's value.
[[nodiscard]] std::string checked_token(const std::string& token, const std::string& name);

// Makes a server's words fit for a message: one short line, without the token that the server may have
// echoed.
[[nodiscard]] std::string quotable(std::string words, const std::string& token);

// Repeats the request at a redirect within its origin. Throws EnvironmentError where trying again
// cannot help (another origin, a bad certificate, an oversized reply), and Interrupted.
[[nodiscard]] HttpReply send_request(const HttpRequest& request);

// The URL that a Link header gives as rel="next".
[[nodiscard]] std::optional<std::string> next_page_url(const std::string& link_header);

}  // namespace pawl::notify
