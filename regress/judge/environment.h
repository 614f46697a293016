#pragma once

#include <string>

#include "core/results/run.h"

namespace pawl::judge {

// "compiler gcc 12.2.0 → gcc 13.2.0", for the parts that both runs report; empty if they agree.
[[nodiscard]] std::string toolchain_change(const Run& base, const Run& head);

// A run that names no hardware fits any.
[[nodiscard]] bool same_hardware(const Run& base, const Run& head);

}  // namespace pawl::judge
