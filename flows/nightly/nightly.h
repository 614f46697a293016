// The nightly job: what moved on the baseline branch, and the alerts that follow from it.
#pragma once

#include <optional>
#include <string>

#include "core/text/output_format.h"
#include "flows/project/measure.h"

namespace pawl::flows {

struct NightlyOptions {
  MeasureOptions measuring;  // Paired runs and bisections use these options.
  std::optional<std::string> output_folder;
  std::optional<std::string> hardware;  // If this is set, other hardware is left out.
  bool bisect = false;
  bool dry_run = false;  // Nothing is stored or sent.
  Format format = Format::table;
};

struct NightlyOutcome {
  std::string markdown;  // The caller writes this report to the job summary.
  std::string text;      // This report is in the format that was asked for.
  // The status is `environment` if a notice could not be delivered. An alert does not fail the job.
  ExitStatus status = ExitStatus::passed;
};

// Writes each hardware's nightly-NAME.md and nightly-NAME.json. Without a database, a scheduled job pairs
// the tip with the previous night's commit. The caller must close its own store first, as cases may be timed.
[[nodiscard]] NightlyOutcome run_nightly(const Project& project, const NightlyOptions& options);

}  // namespace pawl::flows
