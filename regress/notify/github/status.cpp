#include "regress/notify/github/status.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/results/run.h"
#include "core/text/text.h"

namespace pawl::notify {

void post_status(const GitHubTarget& target, const std::string& commit, const CommitStatus& status) {
  constexpr std::size_t kDescriptionBytes = 140;
  nlohmann::ordered_json body{{"state", kCommitStateWords.name(status.state)},
                              {"context", status.context},
                              {"description", shorten(status.description, kDescriptionBytes)}};
  if (!status.url.empty()) body["target_url"] = status.url;
  GitHubApi api(target, "set the status of commit " + short_commit(commit), "statuses: write");
  // Posting a status twice is harmless, as only the newest shows.
  const HttpReply reply =
      api.call("POST", api.repository_url("/statuses/" + percent_encoded(commit)), dump_json(body));
  if (reply.status != 201) api.expect(reply, 201);
}

std::vector<CommitStatus> statuses_of(const GitHubTarget& target, const std::string& commit) {
  GitHubApi api(target, "read the statuses of commit " + short_commit(commit), "statuses: read");
  std::vector<CommitStatus> statuses;
  reading_replies(target, [&] {
    api.list(api.repository_url(fmt::format("/commits/{}/statuses", percent_encoded(commit))),
             [&](const JsonValue& status) {
               statuses.push_back({status.text_at("context"), status.at("state").word(kCommitStateWords),
                                   status.text_at("description"), status.text_at("target_url")});
             });
  });
  return statuses;
}

}  // namespace pawl::notify
