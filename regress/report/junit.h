// A verdict as a JUnit file, which most CI systems show as a list of tests.
#pragma once

#include <string>

#include "regress/judge/verdict.h"

namespace pawl::report {

inline constexpr const char* kJUnitMarker = "<testsuite name=\"pawl\"";

// Each row is a test, which fails if the row blocks. Each doubt is a test that ends in an error.
[[nodiscard]] std::string junit_text(const judge::Verdict& verdict);

}  // namespace pawl::report
