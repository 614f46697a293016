#include "flows/github/event.h"

#include "core/git/repository.h"
#include "core/io/files.h"
#include "core/process/environment.h"
#include "core/text/json.h"
#include "core/text/text.h"
#include "regress/notify/github/pulls.h"

namespace pawl::flows {
namespace {

std::string after(std::string_view prefix, const std::string& text) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : "";
}

std::string branch_of(const std::string& ref) { return after("refs/heads/", ref); }

std::string full_name_at(const JsonValue& parent, const std::string& key) {
  const std::optional<JsonValue> repository = parent.find(key);
  return repository ? repository->text_at("full_name") : "";
}

void read_pull_request(const JsonValue& payload, GitHubEvent& event) {
  const JsonValue pull = payload.at("pull_request");
  const JsonValue head = pull.at("head");
  const JsonValue base = pull.at("base");
  const int number = notify::pull_number((pull.find("number") ? pull : payload).at("number"));
  std::string own_name = full_name_at(base, "repo");
  if (own_name.empty()) own_name = environment_variable("GITHUB_REPOSITORY").value_or("");
  // The head's repository is null once its fork is deleted.
  const bool is_from_fork = head.has("repo") && lower(full_name_at(head, "repo")) != lower(own_name);
  event.is_on_test_merge = event.name == "pull_request";
  event.branch = head.text_at("ref");
  event.pull_request = {number, head.text_at("sha"), base.text_at("ref"), base.text_at("sha"), is_from_fork};
  if (const auto label = payload.find("label"); label && payload.text_at("action") == "labeled")
    event.added_label = label->text_at("name");
}

void read_push(const JsonValue& payload, GitHubEvent& event) {
  event.is_deletion = payload.flag_at("deleted");
  event.is_forced = payload.flag_at("forced");
  const std::string before = payload.text_at("before");
  if (!event.branch.empty() && is_full_hash(before) && before.find_first_not_of('0') != std::string::npos)
    event.before = before;
}

// A merge queue's branch is named gh-readonly-queue/BASE/pr-NUMBER-SHA.
void read_merge_group(const JsonValue& group, GitHubEvent& event) {
  event.commit = group.text_at("head_sha");
  event.branch = branch_of(group.text_at("head_ref"));
  const std::string entry = after("pr-", split(event.branch, '/').back());
  if (const std::optional<int> number = parse_integer(split(entry, '-').front()); number > 0) {
    event.pull_request = {*number, event.commit, branch_of(group.text_at("base_ref")),
                          group.text_at("base_sha")};
  } else {
    event.baseline = group.text_at("base_sha");
  }
}

FinishedRun read_finished_run(const JsonValue& run) {
  return {run.text_at("event"),
          run.text_at("conclusion"),
          run.at("head_sha").text(),
          run.text_at("head_branch"),
          full_name_at(run, "head_repository"),
          run.text_at("html_url")};
}

}  // namespace

bool GitHubEvent::has_read_only_token() const {
  return name == "pull_request" &&
         (is_from_fork() || environment_variable("GITHUB_ACTOR") == "dependabot[bot]");
}

std::string GitHubEvent::head_commit() const {
  if (finished_run) return finished_run->head_commit;
  return pull_request && !pull_request->head_commit.empty() ? pull_request->head_commit : commit;
}

GitHubEvent read_github_event() {
  GitHubEvent event{.name = environment_variable("GITHUB_EVENT_NAME").value_or(""),
                    .commit = environment_variable("GITHUB_SHA").value_or("")};
  const std::optional<std::string> file = environment_variable("GITHUB_EVENT_PATH");
  const bool has_payload = file && !event.name.empty();
  const JsonValue payload = JsonValue::parse(has_payload ? read_text(*file) : "{}", file.value_or(""));
  const std::string ref = environment_variable("GITHUB_REF").value_or(payload.text_at("ref"));
  event.branch = branch_of(ref);
  event.tag = after("refs/tags/", ref);
  if (!has_payload) return event;

  if (const auto repository = payload.find("repository"))
    event.default_branch = repository->text_at("default_branch");
  if (event.name == "pull_request" || event.name == "pull_request_target") read_pull_request(payload, event);
  if (event.name == "push") read_push(payload, event);
  if (event.name == "workflow_run") event.finished_run = read_finished_run(payload.at("workflow_run"));
  if (event.is_merge_queue()) read_merge_group(payload.at("merge_group"), event);
  if (const auto inputs = event.is_dispatch() ? payload.find("inputs") : std::nullopt) {
    event.suite = trim(inputs->text_at("suite"));
    event.filter = trim(inputs->text_at("filter"));
    event.baseline = trim(inputs->text_at("baseline"));
  }
  return event;
}

std::optional<int> pull_request_of_tag(const std::string& tag, const std::string& label) {
  if (!tag.starts_with(label + "/") && !tag.starts_with("ciflow/")) return std::nullopt;
  const std::optional<int> number = parse_integer(split(tag, '/').back());
  return number > 0 ? number : std::nullopt;
}

void read_tag_as_pull_request(GitHubEvent& event, const std::string& label) {
  if (const std::optional<int> number = pull_request_of_tag(event.tag, label))
    event.pull_request = {.number = *number, .head_commit = event.commit};
}

}  // namespace pawl::flows
