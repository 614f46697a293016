#pragma once

#include <cstddef>
#include <string>

#include "core/results/run.h"

namespace pawl {

// A row of expected_results.csv.
struct ExpectedResult {
  CaseId id;
  std::string metric;
  double value = 0;   // In the unit of the result that it is compared with.
  double margin = 0;  // A fraction of the value.
  std::string place;
  // The value as it is written, and where in the decoded text.
  std::string written;
  std::size_t offset = 0;
};

}  // namespace pawl
