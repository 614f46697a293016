// Diagnosing a machine and a project. It changes neither, and its text holds no secret.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/text/clock.h"
#include "core/text/output_format.h"

namespace pawl::doctor {

// `absent` is for what pawl does without, and a `problem` would stop a job.
enum class Health { ok, absent, warning, problem };
inline constexpr EnumWords<Health, 4> kHealthWords{"status", {"ok", "absent", "warning", "problem"}};

struct Finding {
  Health health = Health::ok;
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

// One finding for each check. A check that fails does not stop the others.
[[nodiscard]] std::vector<Finding> examine(const Options& options);

// Bad input if the only problem is in pawl.yml.
[[nodiscard]] ExitStatus status_of(const std::vector<Finding>& findings);

[[nodiscard]] std::string render_findings(const std::vector<Finding>& findings, Format format);

}  // namespace pawl::doctor
