// Sending a run's verdict and records to where people and other tools read them.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "flows/project/project.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

// `benchmark_name` wins over pawl.yml's.
[[nodiscard]] std::string hud_records(const Project& project, const std::vector<Run>& runs,
                                      const std::optional<std::string>& benchmark_name);

// To PAWL_HUD_URL, or else pawl.yml's hud.url; with neither, it does nothing.
void post_hud_if_configured(const Project& project, const std::string& records, bool dry_run);

// What a verdict that is not for the pull request's present head may overwrite.
enum class LateVerdict { replaces_only_its_own, replaces_all_but_the_heads };

void post_comment(const judge::Verdict& verdict, int pr, LateVerdict late);

// Who on GitHub is told how a job ended.
struct PublishTarget {
  std::string commit;             // Gets the status; empty for none.
  std::string event;              // Its name decides the status's context.
  std::string url;                // Where the status links to.
  std::optional<int> pr;          // Gets the comment.
  bool may_be_read_only = false;  // Of the token. A refusal is then expected, and no error.
  bool dry_run = false;
};

// Nobody, where the event's token is known to be read-only.
[[nodiscard]] PublishTarget publish_target_of(const GitHubEvent& event, bool dry_run);

// False if the comment could not be posted. A status that cannot be set only warns.
[[nodiscard]] bool publish_verdict(PublishTarget publish_target, judge::Verdict verdict,
                                   OnUndecided on_undecided);
void publish_error(const PublishTarget& publish_target);

// Whether the commit's status says that its build, or one of its benchmarks, failed.
[[nodiscard]] bool status_tells_of_failure(const std::string& commit);

// Reports an error and returns false, so that one failed delivery does not stop the next.
[[nodiscard]] bool try_to_deliver(const std::function<void()>& send);

}  // namespace pawl::flows
