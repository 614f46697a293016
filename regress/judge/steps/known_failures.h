// Holds a run to the `expectations` of pawl.yml.
#pragma once

#include <vector>

#include "core/config/expectations.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// An expected failure stops blocking, and an unexpected pass gets a row and a note. A metric with an
// expected count is judged against that count and not against the base, and blocks if it differs.
void apply_expectations(Verdict& verdict, const std::vector<Run>& head,
                        const std::vector<Expectation>& expectations);

[[nodiscard]] bool has_unexpected_failure(const Run& run, const std::vector<Expectation>& expectations);

}  // namespace pawl::judge
