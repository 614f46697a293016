// The nightly report, as docs/alerts.md describes it.
#pragma once

#include <string>
#include <vector>

#include "core/text/output_format.h"
#include "regress/judge/alerts/alerts.h"
#include "regress/judge/alerts/health.h"

namespace pawl::report {

// What one night found, on all hardware.
struct NightlyReport {
  std::string project;
  TextMap commits;  // The newest measured commit of each hardware that gets a report.
  bool has_history = true;
  std::vector<std::string> notes;
  std::vector<judge::Alert> opened;
  std::vector<judge::Alert> still_open;
  std::vector<judge::Alert> recovered;
  std::vector<judge::LevelChange> unconfirmed;
  std::vector<judge::LevelChange> accepted;
  std::vector<judge::LevelChange> improvements;
  std::vector<judge::LevelChange> unblamed;
  judge::Health health;

  // Fills `opened`, `still_open` and `recovered` from the alerts as they were before and after the night.
  void sort_alerts(const std::vector<judge::Alert>& before, const std::vector<judge::Alert>& after);
};

[[nodiscard]] std::string nightly_markdown(const NightlyReport& night, const std::string& hardware);
[[nodiscard]] std::string nightly_json(const NightlyReport& night, const std::string& hardware);

// Renders the reports of all hardware together.
[[nodiscard]] std::string render_nightly_report(const NightlyReport& night, Format format);

}  // namespace pawl::report
