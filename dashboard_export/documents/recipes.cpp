// The recipes document: each recipe's newest result, in a group with its baseline.
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

#include "dashboard_export/documents/documents.h"
#include "dashboard_export/documents/parts.h"
#include "regress/report/recipe_case.h"

namespace pawl::dashboard {
namespace {

// What the recipes that share a baseline have in common.
struct RecipeGroup {
  std::string name;
  std::string hardware;
  std::string model;
  std::string device;
  double size = 0;
  std::string shape;
  TextMap params;

  [[nodiscard]] auto members() const { return std::tie(name, hardware, model, device, size, shape, params); }
  bool operator<(const RecipeGroup& other) const { return members() < other.members(); }
};

struct RecipeResult {
  const Run* run = nullptr;
  const CaseResult* result = nullptr;
};

// The key is false for a baseline, which so comes first, and then has the title.
using RecipeResults = std::map<std::pair<bool, std::string>, RecipeResult>;

RecipeGroup group_of(const report::RecipeCase& recipe, const std::string& hardware) {
  TextMap params = recipe.setup.params;
  if (!recipe.backend.empty()) params["backend"] = recipe.backend;
  const std::string model = report::take_param(params, "model");
  const std::string device = report::take_param(params, "device");
  return {recipe.setup.name, hardware, model, device, shape_size(recipe.shape), recipe.shape, params};
}

Json recipe_json(const DashboardData& data, const Run& run, const CaseResult& result,
                 const CaseResult* baseline) {
  const bool is_baseline = &result == baseline;
  const Metric* stated = report::recipe_metric(&result, "speedup");
  // A wrong answer has no speedup.
  std::optional<double> speedup;
  if (result.status == Status::ok && (is_baseline || stated != nullptr))
    speedup = is_baseline ? 1 : stated->value;
  Json metrics = Json::object();
  for (const auto& [name, metric] : result.metrics) {
    if (report::recipe_metric(&result, name) == nullptr) continue;
    const SeriesId id{run.hardware.name, result.id, name};
    const auto series = data.find(id);
    metrics[name] = {{"value", rounded(metric.value)},
                     {"unit", metric.unit},
                     {"better", kBetterWords.name(data.better(id, metric))},
                     {"id", series ? data.series[*series].id : ""}};
  }
  return {{"baseline", is_baseline},
          {"status", kStatusWords.name(result.status)},
          {"reason", short_reason(result)},
          {"commit", run.commit},
          {"speedup", rounded(speedup)},
          {"weights", rounded(report::ratio_to_baseline(&result, baseline, "weight_bytes"))},
          {"memory", rounded(report::ratio_to_baseline(&result, baseline, "peak_memory"))},
          {"metrics", std::move(metrics)}};
}

}  // namespace

bool has_recipes(const DashboardData& data) {
  return std::ranges::any_of(data.last_results, [](const Run& run) {
    return std::ranges::any_of(
        run.results, [](const CaseResult& result) { return report::recipe_case_of(result.id).has_value(); });
  });
}

std::string recipes_document(const DashboardData& data) {
  std::map<RecipeGroup, RecipeResults> groups;
  // Runs come oldest first, so a case's newest version replaces the others.
  for (const Run& run : data.last_results) {
    for (const CaseResult& result : run.results) {
      if (const std::optional<report::RecipeCase> recipe = report::recipe_case_of(result.id))
        groups[group_of(*recipe, run.hardware.name)][{!recipe->is_baseline, recipe->title}] = {&run, &result};
    }
  }
  Json list = Json::array();
  for (const auto& [group, results] : groups) {
    const auto& [first_key, first] = *results.begin();
    const CaseResult* baseline = first_key.first ? nullptr : first.result;
    Json recipes = Json::array();
    for (const auto& [key, one] : results) {
      recipes.push_back(recipe_json(data, *one.run, *one.result, baseline));
      recipes.back()["recipe"] = key.second;
    }
    list.push_back({{"name", group.name},
                    {"hardware", group.hardware},
                    {"model", group.model},
                    {"shape", group.shape},
                    {"device", group.device},
                    {"params", group.params},
                    {"recipes", std::move(recipes)}});
  }
  return document_text({{"groups", std::move(list)}});
}

}  // namespace pawl::dashboard
