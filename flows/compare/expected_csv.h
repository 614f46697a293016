// Judges a run with expected_results.csv as its baseline, and updates that file.
#pragma once

#include <string>
#include <vector>

#include "regress/judge/judge.h"

namespace pawl::flows {

// `text` is the decoded content of `file`. With `update`, each row that is outside its margin gets its new
// result written to the file, and no longer blocks. Throws InputError.
[[nodiscard]] judge::Verdict compare_with_expected(const std::string& file, const std::string& text,
                                                   const std::vector<Run>& head,
                                                   const judge::JudgeOptions& options, bool update);

}  // namespace pawl::flows
