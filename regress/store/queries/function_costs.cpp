#include "regress/store/queries/function_costs.h"

namespace pawl::store {

FunctionPacker::FunctionPacker(const Run& run) {
  for (const CaseResult& result : run.results) {
    for (const auto& [name, metric] : result.metrics) {
      for (const FunctionCost& function : metric.functions) {
        for (const std::string* text : {&function.name, &function.file}) {
          if (places_.try_emplace(*text, names_.size()).second) names_.push_back(*text);
        }
      }
    }
  }
}

std::vector<double> FunctionPacker::pack(const Metric& metric) const {
  std::vector<double> numbers;
  for (const FunctionCost& function : metric.functions) {
    for (const int whole : {places_.at(function.name), places_.at(function.file), function.line})
      numbers.push_back(whole);
    numbers.push_back(function.cost);
  }
  return numbers;
}

std::vector<FunctionCost> unpack_functions(const std::vector<double>& numbers,
                                           const std::vector<std::string>& names) {
  const auto name_at = [&](double place) {
    return place >= 0 && place < static_cast<double>(names.size()) ? names[static_cast<std::size_t>(place)]
                                                                   : "";
  };
  std::vector<FunctionCost> functions;
  for (std::size_t i = 0; i + 4 <= numbers.size(); i += 4)
    functions.push_back(
        {name_at(numbers[i]), name_at(numbers[i + 1]), static_cast<int>(numbers[i + 2]), numbers[i + 3]});
  return functions;
}

}  // namespace pawl::store
