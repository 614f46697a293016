// What the commands that run as a job of GitHub Actions share.
#pragma once

#include <functional>

#include "cli/subcommand.h"
#include "flows/project/project.h"

namespace pawl::cli {

// --pr and --dry-run.
[[nodiscard]] Options job_options();
// The project, with --pr as its pull request.
[[nodiscard]] flows::Project job_project_from(const Arguments& arguments);

// An error also goes to the job summary and the step outputs, and then to `tell`.
ExitStatus run_as_job(const std::function<ExitStatus()>& job, const std::function<void()>& tell = {});

}  // namespace pawl::cli
