#include "regress/notify/github/comment.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/io/log.h"
#include "core/text/text.h"

namespace pawl::notify {
namespace {

std::string web_address(const JsonValue& comment) { return printable(comment.text_at("html_url")); }

// Updates the first of the comments that still exists, and deletes the others: two jobs that raced leave two
// comments, and the one not updated would keep an old verdict.
std::optional<std::string> update_one(GitHubApi& api, const std::vector<OwnComment>& comments,
                                      const std::string& json) {
  for (const OwnComment& kept : comments) {
    const HttpReply reply = api.call("PATCH", kept.url, json);
    if (reply.status == 404) continue;
    const JsonValue updated = api.expect(reply, 200);
    for (const OwnComment& other : comments) {
      if (other.url == kept.url) continue;
      const HttpReply removal = api.call("DELETE", other.url);
      if (!removal.ok() && removal.status != 404)
        warn(fmt::format("could not delete pawl's second comment ({}); delete it by hand",
                         removal.describe()));
    }
    return web_address(updated);
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> upsert_comment(const GitHubTarget& target, int pr, const std::string& body,
                                          const MustStay& must_stay) {
  GitHubApi api(target, fmt::format("comment on pull request {}", pr), "pull-requests: write");
  const std::string url = api.repository_url(fmt::format("/issues/{}/comments", pr));
  const std::string json = dump_json({{"body", body}});
  bool stays = false;
  const auto update_existing = [&]() -> std::optional<std::string> {
    const std::vector<OwnComment> comments = api.own_comments(url, body);
    for (const OwnComment& comment : comments) stays = stays || must_stay(comment.body);
    return stays ? std::nullopt : update_one(api, comments, json);
  };
  return reading_replies(target, [&]() -> std::optional<std::string> {
    // A create that got no clear answer may have taken effect, so each try starts from the list.
    for (bool retried = false;; retried = true) {
      if (std::optional<std::string> address = update_existing(); address || stays) return address;
      const HttpReply reply = api.call_once("POST", url, json);
      if (api.wait_to_retry(reply)) continue;
      const std::string created = web_address(api.expect(reply, 201));
      // The earlier create can also have landed after the list was read.
      return retried ? update_existing().value_or(created) : created;
    }
  });
}

}  // namespace pawl::notify
