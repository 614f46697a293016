#include <fmt/core.h>

#include "core/process/environment.h"
#include "core/text/text.h"
#include "regress/notify/retry.h"
#include "regress/notify/senders.h"

namespace pawl::notify {
namespace {

constexpr std::size_t kLongestErrorCode = 60;

// Only a bare code, such as Slack's "channel_is_archived", is quoted. Any other answer may echo the URL.
std::string error_code(const HttpReply& reply, const std::string& url) {
  const std::string word = trim(reply.body);
  const bool is_code = word.size() <= kLongestErrorCode && url.find(word) == std::string::npos &&
                       word.find_first_not_of("abcdefghijklmnopqrstuvwxyz_") == std::string::npos;
  return is_code ? " (" + word + ")" : "";
}

std::string remedy(long status) {
  if (status == 401 || status == 403) return "the URL lacks permission to post, so make a new one";
  if (status == 404 || status == 410) return "the webhook or its channel is gone, so make a new one";
  return "check that the URL is of this type of receiver";
}

HttpReply send_hiding_origin(const HttpRequest& request, const Origin& origin, const std::string& server) {
  try {
    return send_request(request);
  } catch (const EnvironmentError& error) {
    throw EnvironmentError(replaced(replaced(error.what(), origin.text() + " ", server + " "),
                                    "//" + origin.host, "//(the same host)"));
  }
}

}  // namespace

std::string secret_url(const Receiver& receiver) {
  std::string url = trim(environment_variable(receiver.url_variable).value_or(""));
  if (url.empty()) {
    throw InputError(
        fmt::format("{0} is not set; in a workflow, give the step `env: {{{0}: \"${{{{ secrets.{0} }}}}\"}}`",
                    receiver.url_variable));
  }
  return url;
}

Delivery post_to_secret_url(const Receiver& receiver, const std::string& json,
                            const std::vector<std::string>& headers, bool dry_run) {
  if (dry_run) return {.preview = fmt::format("POST ${}\n{}\n", receiver.url_variable, json)};
  const HttpRequest request{.method = "POST",
                            .url = secret_url(receiver),
                            .headers = headers,
                            .json = json,
                            .time_limit = Seconds(30)};
  const std::optional<Origin> origin = Origin::of(request.url);
  if (!origin)
    throw InputError(receiver.url_variable + " is not a URL; set it to https://HOST/PATH, without quotes");
  const std::string server = "the server in " + receiver.url_variable;
  for (Retries retries(server);;) {
    const HttpReply reply = send_hiding_origin(request, *origin, server);
    if (reply.ok() || reply.status == 303) return {};
    if (retries.wait_after(reply)) continue;
    throw EnvironmentError(fmt::format("{} answered with {}{}; {}", server, reply.describe(),
                                       error_code(reply, request.url), remedy(reply.status)));
  }
}

}  // namespace pawl::notify
