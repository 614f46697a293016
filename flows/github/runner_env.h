// The job's own channels in GitHub Actions. Outside it, writing to them does nothing.
#pragma once

#include <map>
#include <string>

namespace pawl::flows {

enum class RunnerKind { none, github_hosted, self_hosted };
[[nodiscard]] RunnerKind runner_kind();

// "https://github.com", or an Enterprise Server's, with no final slash.
[[nodiscard]] std::string github_server_url();
// This workflow run's page; empty outside one.
[[nodiscard]] std::string workflow_run_url();

// These two only warn if they cannot write. Markdown past the summary's size limit is left out whole.
void append_job_summary(const std::string& markdown);
void set_step_outputs(const std::map<std::string, std::string>& outputs);

}  // namespace pawl::flows
