#include "regress/notify/github/pulls.h"

#include <fmt/core.h>
#include <limits>

#include "core/text/text.h"

namespace pawl::notify {
namespace {

constexpr const char* kPermission = "pull-requests: read";

PullState read_pull(const JsonValue& pull) {
  const JsonValue head = pull.at("head");
  const std::optional<JsonValue> repository = head.find("repo");
  const std::optional<JsonValue> base = pull.find("base");
  return {pull_number(pull.at("number")), head.text_at("sha"), head.text_at("ref"),
          repository ? repository->text_at("full_name") : "", base ? base->text_at("ref") : ""};
}

}  // namespace

int pull_number(const JsonValue& number) {
  if (number.integer() < 1 || number.integer() > std::numeric_limits<int>::max())
    number.fail("expected a pull request's number, from 1 up");
  return static_cast<int>(number.integer());
}

std::optional<PullState> find_pull(const GitHubTarget& target, int number) {
  GitHubApi api(target, fmt::format("read pull request {}", number), kPermission);
  const HttpReply reply = api.call("GET", api.repository_url(fmt::format("/pulls/{}", number)));
  if (reply.status == 404) return std::nullopt;
  return reading_replies(target, [&] { return read_pull(api.expect(reply, 200)); });
}

std::vector<PullState> open_pulls_from(const GitHubTarget& target, const std::string& repository,
                                       const std::string& branch) {
  GitHubApi api(target, "find the branch's pull request", kPermission);
  const std::string head = percent_encoded(split(repository, '/').front() + ":" + branch);
  std::vector<PullState> pulls;
  reading_replies(target, [&] {
    api.list(api.repository_url("/pulls?state=open&head=" + head),
             [&](const JsonValue& pull) { pulls.push_back(read_pull(pull)); });
  });
  // GitHub ignores a filter that it does not understand, and one owner can have several forks.
  std::erase_if(pulls, [&](const PullState& pull) {
    return lower(pull.head_repository) != lower(repository) || pull.head_branch != branch;
  });
  return pulls;
}

}  // namespace pawl::notify
