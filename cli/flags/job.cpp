#include "cli/flags/job.h"

#include "cli/flags/common.h"
#include "flows/github/job_summary.h"

namespace pawl::cli {

Options job_options() {
  return {{"--pr", Takes::value, "N", "The pull request, where no GitHub event names it"},
          {"--dry-run", Takes::nothing, "", "Print what would be sent, and send nothing"}};
}

flows::Project job_project_from(const Arguments& arguments) {
  flows::Project project = project_from(arguments);
  if (const auto pr = arguments.value("--pr")) {
    flows::PullRequest pull = project.event.pull_request.value_or(flows::PullRequest{});
    pull.number = pull_request_number(*pr);
    project.event.pull_request = pull;
  }
  return project;
}

ExitStatus run_as_job(const std::function<ExitStatus()>& job, const std::function<void()>& tell) {
  try {
    return job();
  } catch (const Interrupted&) {
    // A cancelled job has a successor, whose status must stand.
    throw;
  } catch (const std::exception& error) {
    flows::report_error_to_job(error.what());
    if (tell) tell();
    throw;
  }
}

}  // namespace pawl::cli
