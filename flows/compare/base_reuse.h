// Whether what is stored for the base may decide a verdict, or the base must be measured again.
#pragma once

#include <string>
#include <vector>

#include "flows/project/project.h"

namespace pawl::flows {

// Whether the checkout's build, benchmarks or suite files differ from the commit's.
[[nodiscard]] bool measures_differently(const Project& project, const std::string& commit);

// Whether `stored` has the base commit's own good value, from the same toolchain, for all that the
// head ran and the base has. A stored failure is never enough: it may have been the machine's.
[[nodiscard]] bool can_reuse_base(const std::vector<Run>& stored, const std::string& base, const Run& head);

}  // namespace pawl::flows
