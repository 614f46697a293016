// These are the checks of `pawl doctor`. An Error that a check throws becomes its problem, and the error's
// remedy becomes its fix.
#pragma once

#include "flows/doctor/doctor.h"
#include "flows/project/project.h"

namespace pawl::flows::doctor {

[[nodiscard]] CheckResult check_config(const Project& project);
[[nodiscard]] CheckResult check_git(const Project& project);
[[nodiscard]] CheckResult check_database(const Project& project);
[[nodiscard]] CheckResult check_valgrind(const Project& project);
[[nodiscard]] CheckResult check_gpu();
[[nodiscard]] CheckResult check_token();
[[nodiscard]] CheckResult check_noise(const Config& config, Seconds time);

}  // namespace pawl::flows::doctor
