// The whole job: run, store, judge, confirm, report, export.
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
  bool publish = true;  // To GitHub and the receivers of alerts; otherwise a later job does.
  bool dry_run = false;
  bool bisect = false;  // A scheduled run's alerts.
};

// `show` gets the verdict before anything is sent, so that a failed delivery does not hide it.
[[nodiscard]] ExitStatus run_ci(Project project, CiOptions options,
                                const std::function<void(const Run&, const judge::Verdict&)>& show);

}  // namespace pawl::flows
