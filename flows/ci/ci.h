// Runs `pawl ci`: measures the head, stores the run, judges it against its base, and publishes the verdict.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "flows/project/measure.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

struct CiOptions {
  MeasureOptions measure;
  std::optional<fs::path> output_folder;
  std::optional<std::string> benchmark_name;
  bool publish = true;  // Whether this job posts to GitHub and to the receivers. If not, a later job does.
  bool dry_run = false;
  bool bisect = false;  // Whether a scheduled run bisects its alerts.
};

// `show` gets the verdict before anything is sent, so that a failed delivery does not hide it.
[[nodiscard]] ExitStatus run_ci(Project project, CiOptions options,
                                const std::function<void(const Run&, const judge::Verdict&)>& show);

}  // namespace pawl::flows
