// An Error that one of these throws becomes its problem, and says the remedy itself.
#pragma once

#include "flows/doctor/doctor.h"
#include "flows/project/project.h"

namespace pawl::doctor {

[[nodiscard]] Finding check_config(const Project& project);
[[nodiscard]] Finding check_git(const Project& project);
[[nodiscard]] Finding check_database(const Project& project);
[[nodiscard]] Finding check_valgrind(const Project& project);
[[nodiscard]] Finding check_gpu();
[[nodiscard]] Finding check_token();
[[nodiscard]] Finding check_noise(const Config& config, Seconds time);

}  // namespace pawl::doctor
