#include "core/results/operator_times.h"

#include <algorithm>

#include "core/results/statistics.h"

namespace pawl {

OperatorTimes median_times(const std::vector<OperatorTimes>& repeats) {
  std::map<std::string, std::vector<double>> by_name;
  for (std::size_t repeat = 0; repeat < repeats.size(); ++repeat) {
    for (const FunctionCost& part : repeats[repeat])
      by_name.try_emplace(part.name, repeats.size()).first->second[repeat] += part.cost;
  }
  OperatorTimes medians;
  for (const auto& [name, times] : by_name) {
    if (const double time = median(times); time > 0) medians.push_back({.name = name, .cost = time});
  }
  std::stable_sort(medians.begin(), medians.end(), [](const FunctionCost& left, const FunctionCost& right) {
    return left.cost > right.cost;
  });
  return medians;
}

}  // namespace pawl
