// This file calls GitHub's API. It handles headers, retries and paging, and explains refusals.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/text/json.h"
#include "regress/notify/http.h"
#include "regress/notify/retry.h"

namespace pawl::notify {

struct GitHubTarget {
  std::string api_url;     // With no final slash; it may have a path.
  std::string repository;  // "owner/name".
  std::string token;
  std::function<HttpReply(const HttpRequest&)> send = send_request;
};

// Reads GITHUB_API_URL, GITHUB_REPOSITORY and GITHUB_TOKEN. Throws InputError.
[[nodiscard]] GitHubTarget github_target_from_environment();

[[noreturn]] void fail_as_not_github(const InputError& error, const GitHubTarget& target);

// Calls `read`. A reply that cannot be read becomes the environment's failure, and not the user's bad input.
template <typename Read>
auto reading_replies(const GitHubTarget& target, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    fail_as_not_github(error, target);
  }
}

struct OwnComment {
  std::string url;  // The comment's address in the API.
  std::string body;
};

// The calls of a GitHubApi throw EnvironmentError. They throw InputError for a reply that is not the JSON
// they expect, so make them inside reading_replies().
class GitHubApi {
 public:
  // Refusals name the `task`, such as "comment on pull request 7", and the `permission` it needs.
  GitHubApi(GitHubTarget target, std::string task, std::string permission);

  [[nodiscard]] std::string repository_url(const std::string& path) const;

  // call() retries, so use it only for a request that is safe to repeat.
  [[nodiscard]] HttpReply call(const std::string& method, const std::string& url,
                               const std::string& json = {});
  [[nodiscard]] HttpReply call_once(const std::string& method, const std::string& url,
                                    const std::string& json) const;
  [[nodiscard]] bool wait_to_retry(const HttpReply& reply) { return retries_.wait_after(reply); }

  // Returns the reply's body, and throws unless the reply has the status wanted.
  JsonValue expect(const HttpReply& reply, long status) const;
  // Visits each item of each page. The URL may have a query.
  void list(const std::string& url, const std::function<void(const JsonValue&)>& visit);
  // The login that GitHub shows on what this token writes.
  [[nodiscard]] const std::string& login();
  // Whether this token wrote the issue or comment. Anyone can paste a marker, so the author counts too.
  [[nodiscard]] bool is_own(const JsonValue& item);
  // Lists this token's comments at `url` that start with the first line of `body`, which is their marker.
  [[nodiscard]] std::vector<OwnComment> own_comments(const std::string& url, const std::string& body);

 private:
  [[nodiscard]] std::string ask_login();
  [[nodiscard]] std::string remedy(const HttpReply& reply) const;

  GitHubTarget target_;
  std::string task_;
  std::string permission_;
  Retries retries_;
  std::string login_;
};

}  // namespace pawl::notify
