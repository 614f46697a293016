// The job that posts what other jobs measured: the last of a matrix, or the one that follows a fork's run.
#pragma once

#include <functional>
#include <optional>

#include "flows/project/project.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

struct PublishOptions {
  fs::path artifacts;  // Untrusted.
  std::optional<fs::path> output_folder;
  bool dry_run = false;
};

[[nodiscard]] ExitStatus run_publish(Project project, const PublishOptions& options,
                                     const std::function<void(const judge::Verdict&)>& show);

}  // namespace pawl::flows
