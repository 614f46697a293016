// expected_results.csv as the baseline.
#pragma once

#include <string>
#include <vector>

#include "regress/judge/judge.h"

namespace pawl::flows {

// `text` is the file's, decoded. With `update`, the rows outside their margins take their results in the
// file, and no longer block. Throws InputError.
[[nodiscard]] judge::Verdict compare_with_expected(const std::string& file, const std::string& text,
                                                   const std::vector<Run>& head,
                                                   const judge::JudgeOptions& options, bool update);

}  // namespace pawl::flows
