// Reports how a job ended, in the job summary and the step outputs of GitHub Actions.
#pragma once

#include <string>

#include "core/io/files.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

// These set the step output `verdict` to the outcome, to "skipped" and to "error" respectively.
void report_verdict_to_job(const judge::Verdict& verdict);
void report_skip_to_job(const std::string& reason);
void report_error_to_job(const std::string& message);

}  // namespace pawl::flows
