// Reads what GitHub Actions says about the job. Outside Actions, every field is empty.
#pragma once

#include <optional>
#include <string>

namespace pawl::flows {

struct PullRequest {
  int number = 0;
  std::string head_commit;
  std::string base_branch;
  std::string base_commit;
  bool is_from_fork = false;
};

// The run that a `workflow_run` event is about.
struct FinishedRun {
  std::string event;
  std::string conclusion;
  std::string head_commit;
  std::string head_branch;  // The name of a branch or a tag.
  std::string head_repository;
  std::string url;
};

struct GitHubEvent {
  std::string name;
  std::string branch;
  std::string tag;
  std::string commit;
  std::string before;  // The branch's tip before a push. A new branch has none.
  bool is_forced = false;
  bool is_on_test_merge = false;  // `commit` merges the pull request into its base.
  bool is_deletion = false;
  std::string default_branch;
  std::optional<PullRequest> pull_request;
  std::optional<std::string> added_label;
  std::optional<FinishedRun> finished_run;
  // The next three are the inputs of a dispatch.
  std::string suite;
  std::string filter;
  std::string baseline;

  [[nodiscard]] bool is_schedule() const { return name == "schedule"; }
  [[nodiscard]] bool is_dispatch() const { return name == "workflow_dispatch"; }
  [[nodiscard]] bool is_merge_queue() const { return name == "merge_group"; }
  [[nodiscard]] bool is_from_fork() const { return pull_request && pull_request->is_from_fork; }
  // GitHub gives a read-only token to the pull requests of forks and of Dependabot.
  [[nodiscard]] bool has_read_only_token() const;
  // Returns the commit that people know the job by: a pull request's head, and not its test merge.
  [[nodiscard]] std::string head_commit() const;
};

// Throws InputError if the event's file lacks what an event of that name must have.
[[nodiscard]] GitHubEvent read_github_event();

// Returns 12 for the tag "LABEL/12", and for any of PyTorch's "ciflow/NAME/12".
[[nodiscard]] std::optional<int> pull_request_of_tag(const std::string& tag, const std::string& label);
// Makes the push of such a tag an event of that pull request.
void read_tag_as_pull_request(GitHubEvent& event, const std::string& label);

}  // namespace pawl::flows
