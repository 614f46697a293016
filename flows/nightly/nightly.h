// The nightly job: what moved on the baseline branch, and the alerts that follow from it.
#pragma once

#include <optional>
#include <string>

#include "core/text/output_format.h"
#include "flows/project/measure.h"

namespace pawl::flows {

struct NightlyOptions {
  MeasureOptions measuring;  // For paired runs and bisections.
  std::optional<std::string> output_folder;
  std::optional<std::string> hardware;  // Only this one.
  bool bisect = false;
  bool dry_run = false;  // Nothing is stored or sent.
  Format format = Format::table;
};

struct NightlyOutcome {
  std::string markdown;  // For the job summary, which the caller writes.
  std::string text;      // In the format asked for.
  // `environment` if a notice could not be delivered. An alert is news, and does not fail the job.
  ExitStatus status = ExitStatus::passed;
};

// Writes each hardware's nightly-NAME.md and nightly-NAME.json. Without a database, a scheduled job pairs
// the tip with the previous night's commit. It opens the store and may time things, so close yours first.
[[nodiscard]] NightlyOutcome run_nightly(const Project& project, const NightlyOptions& options);

}  // namespace pawl::flows
