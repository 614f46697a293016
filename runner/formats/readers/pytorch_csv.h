// The expected results of PyTorch's pr_time_benchmarks. Like its results, these files need no header.
#pragma once

#include <string>
#include <vector>

#include "core/results/expected_result.h"
#include "core/results/run.h"

namespace pawl::runner {

// Whether the text has rows of name,metric,expected,margin.
[[nodiscard]] bool is_expected_results(const std::string& text);
// Throws InputError.
[[nodiscard]] std::vector<ExpectedResult> read_expected_results(const std::string& text,
                                                                const std::string& source_name);

}  // namespace pawl::runner
