// This file has the flags and the error reporting of the commands that run as a job of GitHub Actions.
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
// Opens the project, and makes --pr its pull request.
[[nodiscard]] flows::Project job_project_from(const JobArguments& arguments);

// Runs `job`. If that throws, the error goes to the job summary and the step outputs, `tell` is called, and
// the error is thrown on.
ExitStatus run_as_job(const std::function<ExitStatus()>& job, const std::function<void()>& tell = {});

}  // namespace pawl::cli
