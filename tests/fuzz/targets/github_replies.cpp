#include "tests/fuzz/targets/github_replies.h"

#include "core/text/text.h"
#include "regress/notify/github/comment.h"
#include "regress/notify/github/issues.h"
#include "regress/notify/github/pulls.h"
#include "regress/notify/github/status.h"
#include "tests/fuzz/target.h"

namespace pawl::fuzz {
namespace {

constexpr const char* kApi = "https://github.invalid/api/v3";
constexpr const char* kRepository = "acme/kernels";
constexpr const char* kToken = "ghs_TOKEN";

notify::HttpReply reply_of(const std::string& line) {
  std::vector<std::string> parts = split(line, '\t');
  parts.resize(4);
  return {.status = parse_integer(parts[0]).value_or(200),
          .headers = {{"link", parts[2]}, {"x-accepted-github-permissions", parts[3]}},
          .body = parts[1]};
}

// Whatever GitHub says is the environment's doing, so no InputError may come out of `job`.
void play(const std::string& bytes, const std::function<void(const notify::GitHubTarget&)>& job) {
  const std::vector<std::string> lines = split(bytes, '\n');
  std::size_t next = 0;
  const auto answer = [&](const notify::HttpRequest& request) {
    require(notify::Origin::of(request.url) == notify::Origin::of(kApi), "the token goes to GitHub alone");
    if (next == lines.size()) throw EnvironmentError("no reply is left");
    notify::HttpReply reply = reply_of(lines[next++]);
    if (notify::retry_delay(reply, 0, Timestamp())) throw EnvironmentError("a retry would sleep");
    return reply;
  };
  try {
    job({kApi, kRepository, kToken, answer});
  } catch (const EnvironmentError& error) {
    const std::string message = error.what();
    require(message.find(kToken) == npos, "no message holds the token: " + message);
    throw InputError(kInput, message);
  } catch (const InputError& error) {
    require(false, std::string("a strange reply is not the user's bad input: ") + error.what());
  }
}

void require_printable(const std::string& url) {
  require_equal(printable(url), url, "an address is fit for a terminal");
}

}  // namespace

void read_comment_replies(const std::string& bytes) {
  play(bytes, [](const notify::GitHubTarget& target) {
    const auto must_stay = [](const std::string& body) { return body.ends_with("newer"); };
    require_printable(notify::upsert_comment(target, 7, "<!-- pawl -->\npassed", must_stay).value_or(""));
  });
}

void read_pull_replies(const std::string& bytes) {
  play(bytes, [](const notify::GitHubTarget& target) {
    const std::optional<notify::PullState> found = notify::find_pull(target, 7);
    require(!found || found->number > 0, "a pull request's number is from 1 up");
    for (const notify::PullState& pull : notify::open_pulls_from(target, kRepository, "topic"))
      require(pull.number > 0 && pull.head_branch == "topic", "a pull request is of the branch asked for");
  });
}

void read_status_replies(const std::string& bytes) {
  play(bytes, [](const notify::GitHubTarget& target) {
    for (const notify::CommitStatus& status : notify::statuses_of(target, "51ab"))
      notify::post_status(target, "9f2c", status);
  });
}

void read_issue_replies(const std::string& bytes) {
  const auto [word, replies] = two_parts(bytes);
  const notify::Notice notice{
      .alert = "a1", .event = notify::kNoticeEventWords.parse(word, kInput), .json = "{}"};
  play(replies, [&](const notify::GitHubTarget& target) {
    for (const notify::AlertIssue& issue : notify::alert_issues(target)) require_printable(issue.url);
    require_printable(notify::write_issue(target, {.assignees = {"maintainer"}}, notice));
  });
}

}  // namespace pawl::fuzz
