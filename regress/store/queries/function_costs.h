// The functions of a run's instruction counts, as they are stored. Most cases of a run share their
// functions, and C++ names are long, so each name and file is kept once for the run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/results/run.h"

namespace pawl::store {

class FunctionPacker {
 public:
  explicit FunctionPacker(const Run& run);

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  // `metric` must belong to the run that was given to the constructor.
  [[nodiscard]] std::vector<double> pack(const Metric& metric) const;

 private:
  std::vector<std::string> names_;
  std::map<std::string, int> places_;
};

[[nodiscard]] std::vector<FunctionCost> unpack_functions(const std::vector<double>& numbers,
                                                         const std::vector<std::string>& names);

}  // namespace pawl::store
