// Sends a run's verdict and records to where people and other tools read them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

// Returns the runs as JSON for PyTorch's HUD. `benchmark_name` overrides the name in pawl.yml.
[[nodiscard]] std::string hud_records(const Project& project, const std::vector<Run>& runs,
                                      const std::optional<std::string>& benchmark_name);

// Posts to PAWL_HUD_URL, or else to pawl.yml's hud.url. With neither, nothing is sent.
void post_hud_if_configured(const Project& project, const std::string& records, bool dry_run);

// Says which comment a verdict may overwrite once the pull request has a newer head.
enum class LateVerdict { replaces_only_its_own, replaces_all_but_the_heads };

void post_comment(const judge::Verdict& verdict, int pr, LateVerdict late);

// Who on GitHub is told how a job ended.
struct PublishTarget {
  std::string commit;             // The commit that gets the status, if any.
  std::string event;              // The event's name, which decides the status's context.
  std::string url;                // Where the status links to.
  std::optional<int> pr;          // The pull request that gets the comment.
  bool may_be_read_only = false;  // The token may be read-only, so a refusal is no error.
  bool dry_run = false;
};

// Returns an empty target if the event's token is known to be read-only.
[[nodiscard]] PublishTarget publish_target_of(const GitHubEvent& event, bool dry_run);

// Returns false if the comment could not be posted. A status that cannot be set only warns.
[[nodiscard]] bool publish_verdict(PublishTarget target, judge::Verdict verdict, OnUndecided on_undecided);
void publish_error(const PublishTarget& target);

// Whether the commit's status says that its build, or one of its benchmarks, failed.
[[nodiscard]] bool status_tells_of_failure(const std::string& commit);

// If `send` throws an Error, reports it and returns false, so that one failed delivery does not stop the
// next.
[[nodiscard]] bool try_to_deliver(const std::function<void()>& send);

}  // namespace pawl::flows
