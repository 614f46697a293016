// Runs `pawl publish`, the job that posts what other jobs measured. It is the last job of a matrix, or
// follows a fork's run.
#pragma once

#include <functional>
#include <optional>

#include "flows/project/project.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

struct PublishOptions {
  fs::path artifacts;  // The jobs' output folders are in this folder, whose content is not trusted.
  std::optional<fs::path> output_folder;
  bool dry_run = false;
  std::vector<std::string> machines;  // Each of these must have reported.
};

[[nodiscard]] ExitStatus run_publish(Project project, const PublishOptions& options,
                                     const std::function<void(const judge::Verdict&)>& show);

}  // namespace pawl::flows
