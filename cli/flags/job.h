// What the commands that run as a job of GitHub Actions share.
#pragma once

#include <functional>

#include "cli/flags/common.h"
#include "flows/project/project.h"

namespace pawl::cli {

struct JobArguments : ReportArguments {
  Given pr;
  bool dry_run = false;
};
[[nodiscard]] Flags job_flags(JobArguments& arguments);
// The project, with --pr as its pull request.
[[nodiscard]] flows::Project job_project_from(const JobArguments& arguments);

// An error also goes to the job summary and the step outputs, and then to `tell`.
ExitStatus run_as_job(const std::function<ExitStatus()>& job, const std::function<void()>& tell = {});

}  // namespace pawl::cli
