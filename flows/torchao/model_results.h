// What a model file leaves in its `output_dir`.
#pragma once

#include "runner/plan/plan.h"

namespace pawl::flows {

// Makes the folders before the run, so that hours of measuring do not end at a folder that cannot be written.
// Throws EnvironmentError.
void make_model_folders(const runner::Plan& plan);

// Writes torchao's CSV and the Markdown tables for each model file of the plan. Throws EnvironmentError.
void write_model_results(const runner::Plan& plan, const Run& run);

}  // namespace pawl::flows
