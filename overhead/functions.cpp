#include "overhead/functions.h"

#include <algorithm>

#include "overhead/symbols.h"

namespace pawl::overhead {
namespace {

FunctionCost placed(const ProfileFunction& function, const LineCosts& lines, const SourceNames& sources) {
  const auto& [name, own_file, object] = function;
  FunctionCost result{name, object == "???" ? "" : fs::path(object).filename().string()};
  std::tuple<bool, bool, std::uint64_t> best;
  for (const auto& [place, cost] : lines) {
    result.cost += static_cast<double>(cost);
    const SourceFile source = sources.name(place.first);
    const std::tuple rank(source.in_project, !source.in_project && place.first == own_file, cost);
    if (source.name.empty() || rank <= best) continue;
    best = rank;
    result.file = source.name;
    result.line = place.second;
  }
  return result;
}

bool costs_more(const FunctionCost& left, const FunctionCost& right) { return left.cost > right.cost; }

}  // namespace

std::vector<FunctionCost> costliest_functions(const SelfCosts& costs, const fs::path& root) {
  SelfCosts merged;
  for (const auto& [function, lines] : costs) {
    const auto& [symbol, file, object] = function;
    LineCosts& sum = merged[{stable_function_name(symbol), file, object}];
    for (const auto& [place, cost] : lines) sum[place] += cost;
  }
  const SourceNames sources(root);
  std::vector<FunctionCost> parts;
  for (const auto& [function, lines] : merged) parts.push_back(placed(function, lines, sources));
  std::stable_sort(parts.begin(), parts.end(), costs_more);

  // One function may come in several parts, as callgrind gives a clone the file of its first instruction,
  // which may be inlined from elsewhere.
  std::vector<FunctionCost> functions;
  std::map<std::pair<std::string, std::string>, std::size_t> indexes;
  for (const FunctionCost& part : parts) {
    const auto [index, is_first] = indexes.try_emplace({part.name, part.file}, functions.size());
    if (is_first) {
      functions.push_back(part);
    } else {
      functions[index->second].cost += part.cost;
    }
  }
  std::stable_sort(functions.begin(), functions.end(), costs_more);
  if (functions.size() > kMostListedFunctions) functions.resize(kMostListedFunctions);
  return functions;
}

}  // namespace pawl::overhead
