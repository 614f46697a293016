#include "regress/notify/github/comment.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/io/log.h"
#include "core/text/text.h"

namespace pawl::notify {
namespace {

class CommentThread {
 public:
  CommentThread(const GitHubTarget& target, int pr, const std::string& body, const MustStay& must_stay)
      : api_(target, fmt::format("comment on pull request {}", pr), "pull-requests: write"),
        url_(api_.repository_url(fmt::format("/issues/{}/comments", pr))),
        marker_(body.substr(0, body.find('\n'))),
        json_(dump_json({{"body", body}})),
        must_stay_(must_stay) {}

  // A create that got no clear answer may have taken effect, so each try starts from the list.
  std::optional<std::string> upsert() {
    for (bool retried = false;; retried = true) {
      if (std::optional<std::string> address = update_existing(); address || stays_) return address;
      const HttpReply reply = api_.call_once("POST", url_, json_);
      if (api_.wait_to_retry(reply)) continue;
      const std::string created = web_address(api_.expect(reply, 201));
      // The earlier create can also have landed after the list was read.
      return retried ? update_existing().value_or(created) : created;
    }
  }

 private:
  static std::string web_address(const JsonValue& comment) { return printable(comment.text_at("html_url")); }

  [[nodiscard]] std::string comment_url(std::int64_t id) const {
    return api_.repository_url(fmt::format("/issues/comments/{}", id));
  }

  // Anyone can paste the marker, so the author counts too.
  std::vector<std::int64_t> own_comments() {
    std::vector<std::int64_t> ids;
    api_.list(url_, [&](const JsonValue& comment) {
      const std::optional<JsonValue> author = comment.find("user");
      if (author && comment.text_at("body").starts_with(marker_) &&
          author->text_at("login") == api_.login()) {
        ids.push_back(comment.at("id").integer());
        stays_ = stays_ || must_stay_(comment.text_at("body"));
      }
    });
    return ids;
  }

  std::optional<std::string> update_existing() {
    const std::vector<std::int64_t> ids = own_comments();
    if (stays_) return std::nullopt;
    for (const std::int64_t id : ids) {
      const HttpReply reply = api_.call("PATCH", comment_url(id), json_);
      if (reply.status == 404) continue;
      const JsonValue updated = api_.expect(reply, 200);
      remove_all_but(ids, id);
      return web_address(updated);
    }
    return std::nullopt;
  }

  // Two jobs that raced leave two comments, and the one not updated would keep an old verdict.
  void remove_all_but(const std::vector<std::int64_t>& ids, std::int64_t kept) {
    for (const std::int64_t id : ids) {
      if (id == kept) continue;
      const HttpReply reply = api_.call("DELETE", comment_url(id));
      if (!reply.ok() && reply.status != 404) {
        warn(fmt::format("could not delete pawl's second comment ({}); delete it by hand", reply.describe()));
      }
    }
  }

  GitHubApi api_;
  std::string url_;
  std::string marker_;
  std::string json_;
  const MustStay& must_stay_;
  bool stays_ = false;
};

}  // namespace

std::optional<std::string> upsert_comment(const GitHubTarget& target, int pr, const std::string& body,
                                          const MustStay& must_stay) {
  return reading_replies(target, [&] { return CommentThread(target, pr, body, must_stay).upsert(); });
}

}  // namespace pawl::notify
