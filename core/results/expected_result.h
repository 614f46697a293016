// The values that PyTorch's expected_results.csv holds a run to.
#pragma once

#include <cstddef>
#include <string>

#include "core/results/run.h"

namespace pawl {

// A row of expected_results.csv.
struct ExpectedResult {
  CaseId id;
  std::string metric;
  double value = 0;   // The value is in the unit of the measured result.
  double margin = 0;  // A fraction of the value.
  std::string place;
  // The value as the file writes it, and its offset in the decoded text.
  std::string written;
  std::size_t offset = 0;
};

}  // namespace pawl
