#include "cli/flags/job.h"

#include "flows/github/job_summary.h"

namespace pawl::cli {

Flags job_flags(JobArguments& arguments) {
  return Flags{{"--pr", &arguments.pr, "N", "The pull request, where no GitHub event names it"},
               {"--dry-run", &arguments.dry_run, "", "Print what would be sent, and send nothing"}} +
         report_flags(arguments);
}

flows::Project job_project_from(const JobArguments& arguments) {
  flows::Project project = project_from(arguments);
  if (const Given& pr = arguments.pr) {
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
    // A cancelled job reports nothing, so that the status of the job that replaced it stands.
    throw;
  } catch (const std::exception& error) {
    flows::report_error_to_job(error.what());
    if (tell) tell();
    throw;
  }
}

}  // namespace pawl::cli
