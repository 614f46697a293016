#include "flows/nightly/nightly.h"

#include <fmt/core.h>

#include "core/io/file_stem.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/github/fetch.h"
#include "flows/nightly/nights.h"

namespace pawl::flows {
namespace {

void write_reports(const report::NightlyReport& night, const fs::path& folder) {
  for (const auto& [hardware, commit] : night.commits) {
    const fs::path stem = folder / ("nightly-" + safe_file_stem(hardware));
    write_file(stem.string() + ".md", report::nightly_markdown(night, hardware));
    write_file(stem.string() + ".json", report::nightly_json(night, hardware));
    inform(fmt::format("report: {}.md and .json", shown_path(stem)));
  }
}

}  // namespace

NightlyOutcome run_nightly(const Project& project, const NightlyOptions& options) {
  // The folder is made first. If that failed after an alert was stored, no report would list the alert as
  // new.
  const fs::path folder = options.output_folder ? fs::path(*options.output_folder) : project.folder("out");
  make_ignored_folder(folder);
  fetch_history(project);
  OptionalStore history(project);
  Announcer announcer(project, options.dry_run);
  std::optional<report::NightlyReport> night;
  if (project.has_store()) night = nightly_with_history(project, options, history, announcer);
  history.close();

  const bool has_report = night && !night->commits.empty();
  const bool may_pair =
      project.event.is_schedule() ||
      (project.event.is_dispatch() && project.current_branch() == project.baseline_branch());
  if (!has_report && may_pair) {
    night = nightly_without_history(
        project, options,
        history.is_off() ? history.note() : "History is off: no earlier run of the branch is stored.",
        announcer);
  } else if (history.has_failed() && !has_report) {
    throw EnvironmentError(history.failure());
  } else if (history.has_failed()) {
    announcer.fail("the database failed before every alert was delivered; the next run tries again");
  } else if (!has_report) {
    inform(fmt::format("no run of {} is stored yet; start with `pawl run` or `pawl record`",
                       project.baseline_branch()));
  }
  const report::NightlyReport report = night.value_or(report::NightlyReport{});
  write_reports(report, folder);

  NightlyOutcome outcome{report::render_nightly_report(report, Format::markdown),
                         report::render_nightly_report(report, options.format),
                         announcer.has_failed() ? ExitStatus::environment : ExitStatus::passed};
  const std::string& preview = announcer.preview();
  if (options.format == Format::table && !preview.empty()) {
    outcome.text += '\n' + preview;
  } else if (!preview.empty()) {
    inform(trim(preview));
  }
  return outcome;
}

}  // namespace pawl::flows
