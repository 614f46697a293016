// Decides whether the base's stored values may give a verdict, or the base must be measured again.
#pragma once

#include <string>
#include <vector>

#include "flows/project/project.h"

namespace pawl::flows {

// Whether the checkout's build, benchmarks or suite files differ from the commit's.
[[nodiscard]] bool measures_differently(const Project& project, const std::string& commit);

// Whether `stored` has a good value of the base commit itself, from the head's toolchain, for every case that
// both sides have. A stored failure is never enough, as the machine may have caused it.
[[nodiscard]] bool can_reuse_base(const std::vector<Run>& stored, const std::string& base, const Run& head);

}  // namespace pawl::flows
