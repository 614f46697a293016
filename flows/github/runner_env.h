// Reads the runner's variables in GitHub Actions, and writes its summary and outputs. Outside Actions,
// writing does nothing.
#pragma once

#include <map>
#include <string>

#include "regress/judge/alerts/health.h"

namespace pawl::flows {

enum class RunnerKind { none, github_hosted, self_hosted };
[[nodiscard]] RunnerKind runner_kind();
[[nodiscard]] judge::Processors runner_processors();

// Returns "https://github.com" or the address of an Enterprise Server, with no final slash.
[[nodiscard]] std::string github_server_url();
// Returns the address of this workflow run's page, or empty text outside a workflow.
[[nodiscard]] std::string workflow_run_url();

// These two only warn if they cannot write. Markdown that would pass the summary's size limit is left out
// whole.
void append_job_summary(const std::string& markdown);
void set_step_outputs(const std::map<std::string, std::string>& outputs);

}  // namespace pawl::flows
