// `pawl doctor` diagnoses a machine and a project. It changes neither, and its text holds no secret.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/text/clock.h"
#include "core/text/output_format.h"

namespace pawl::flows::doctor {

// `absent` is for what pawl does without, and a `problem` would stop a job.
enum class CheckStatus { ok, absent, warning, problem };
inline constexpr EnumWords<CheckStatus, 4> kCheckStatusWords{"status",
                                                             {"ok", "absent", "warning", "problem"}};

struct CheckResult {
  CheckStatus status = CheckStatus::ok;
  std::string detail;
  std::string fix;
  std::map<std::string, double> figures;
  std::string check;
};

struct Options {
  std::optional<std::string> config_file;
  std::optional<std::string> project;
  Seconds noise_time{};  // How long to measure the noise.
};

// Returns one result for each check. A check that fails does not stop the others.
[[nodiscard]] std::vector<CheckResult> examine(const Options& options);

// The status is bad input if the only problem is in pawl.yml.
[[nodiscard]] ExitStatus status_of(const std::vector<CheckResult>& results);

[[nodiscard]] std::string render_checks(const std::vector<CheckResult>& results, Format format);

}  // namespace pawl::flows::doctor
