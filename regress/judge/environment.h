// Tells whether two runs had the same hardware and toolchain.
#pragma once

#include <string>

#include "core/results/run.h"

namespace pawl::judge {

// Returns a text such as "compiler gcc 12.2.0 → gcc 13.2.0" for the parts that both runs report, or empty
// text if those agree.
[[nodiscard]] std::string toolchain_change(const Run& base, const Run& head);

// A run that names no hardware fits any hardware.
[[nodiscard]] bool same_hardware(const Run& base, const Run& head);

}  // namespace pawl::judge
