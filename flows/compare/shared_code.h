// Checks that each side ran its own code, by the files that its benchmarks used.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "flows/compare/side.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

// Computes BuiltSide::outside_products. Call it before another build can replace those files.
[[nodiscard]] std::map<fs::path, std::string> outside_products_of(const Project& project,
                                                                  const Measurement& measured);

// Returns the first sign that the two sides share the project's code, if there is one.
[[nodiscard]] std::optional<judge::Doubt> find_shared_code(const Project& project, const BuiltSide& base,
                                                           const BuiltSide& head);

}  // namespace pawl::flows
