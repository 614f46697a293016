#include <fmt/core.h>
#include <array>
#include <nlohmann/json.hpp>

#include "core/results/units.h"
#include "dashboard_export/documents/documents.h"
#include "dashboard_export/documents/parts.h"

namespace pawl::dashboard {
namespace {

// Recipes that agree on these share a baseline. Any other parameter is part of a recipe's title.
constexpr std::array kGroupParams{"dtype", "mode", "compile_mode", "pass", "text", "backend"};

struct Group {
  std::string name;
  std::string hardware;
  std::string model;
  std::string device;
  double size = 0;
  std::string shape;
  TextMap params;

  [[nodiscard]] auto members() const { return std::tie(name, hardware, model, device, size, shape, params); }
  bool operator<(const Group& other) const { return members() < other.members(); }
};

struct Entry {
  const Run* run = nullptr;
  const CaseResult* result = nullptr;
};

// By whether it is not the baseline, and title.
using Entries = std::map<std::pair<bool, std::string>, Entry>;

const Metric* figure(const Entry& entry, const std::string& name) {
  const CaseResult* result = entry.result;
  if (result == nullptr || (result->status != Status::ok && result->status != Status::inaccurate))
    return nullptr;
  const auto found = result->metrics.find(name);
  return found != result->metrics.end() && is_valid(name, found->second) ? &found->second : nullptr;
}

std::optional<double> ratio(const Entry& entry, const Entry& baseline, const std::string& name) {
  const Metric* own = figure(entry, name);
  const Metric* base = figure(baseline, name);
  if (own == nullptr || base == nullptr) return std::nullopt;
  return own->value * conversion_factor(own->unit, base->unit).value_or(NAN) / base->value;
}

Json recipe_json(const DashboardData& data, const Entry& entry, const Entry& baseline) {
  const CaseResult& result = *entry.result;
  const bool is_baseline = entry.result == baseline.result;
  const Metric* stated = figure(entry, "speedup");
  // A wrong answer has no speedup.
  std::optional<double> speedup;
  if (result.status == Status::ok && (is_baseline || stated != nullptr))
    speedup = is_baseline ? 1 : stated->value;
  Json metrics = Json::object();
  for (const auto& [name, metric] : result.metrics) {
    if (figure(entry, name) == nullptr) continue;
    const SeriesId id{entry.run->hardware.name, result.id, name};
    const auto series = data.find(id);
    metrics[name] = {{"value", rounded(metric.value)},
                     {"unit", metric.unit},
                     {"better", kBetterWords.name(data.better(id, metric))},
                     {"id", series ? data.series[*series].id : ""}};
  }
  return {{"baseline", is_baseline},
          {"status", kStatusWords.name(result.status)},
          {"reason", short_reason(result)},
          {"commit", entry.run->commit},
          {"speedup", rounded(speedup)},
          {"weights", rounded(ratio(entry, baseline, "weight_bytes"))},
          {"memory", rounded(ratio(entry, baseline, "peak_memory"))},
          {"metrics", std::move(metrics)}};
}

void add_entry(std::map<Group, Entries>& groups, const Entry& entry) {
  TextMap rest = entry.result->id.params;
  Group group{entry.result->id.name, entry.run->hardware.name, take_param(rest, "model"),
              take_param(rest, "device")};
  group.shape = take_param(rest, "shape");
  group.size = shape_size(group.shape);
  for (const char* name : kGroupParams) group.params.insert(rest.extract(name));
  std::string title = take_param(rest, "recipe");
  const std::string sparsity = take_param(rest, "sparsity");
  const bool is_baseline = title == "baseline" && sparsity.empty();
  if (!sparsity.empty()) title = title == "baseline" ? sparsity : title + " + " + sparsity;
  for (const auto& [name, value] : rest) title += fmt::format(" {}={}", name, value);
  // Runs come oldest first, so a case's newest version stays.
  groups[group][{!is_baseline, title}] = entry;
}

}  // namespace

std::string recipes_document(const DashboardData& data) {
  std::map<Group, Entries> groups;
  for (const Run& run : data.last_results) {
    for (const CaseResult& result : run.results) {
      if (result.id.params.contains("recipe") && result.id.params.contains("shape"))
        add_entry(groups, {&run, &result});
    }
  }
  Json list = Json::array();
  for (const auto& [group, entries] : groups) {
    const Entry baseline = entries.begin()->first.first ? Entry() : entries.begin()->second;
    Json recipes = Json::array();
    for (const auto& [key, entry] : entries) {
      recipes.push_back(recipe_json(data, entry, baseline));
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
