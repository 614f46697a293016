#include "dashboard_export/documents/commit_values.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <set>

#include "core/results/units.h"
#include "core/text/text.h"
#include "dashboard_export/documents/parts.h"

namespace pawl::dashboard {

std::size_t CommitValues::index_of(const SeriesId& series, const std::string& unit, const Metric& metric,
                                   const CaseResult& result) {
  std::string note;
  if (result.status != Status::ok) {
    note = kStatusWords.name(result.status);
    if (!result.reason.empty()) note += ": " + short_reason(result);
  }
  const auto [found, is_new] =
      indexes_.try_emplace(std::tuple(series, unit, result.suite, note), names_.size());
  if (!is_new) return found->second;
  Json name = series_name_json(series, unit, data_.better(series, metric));
  name["suite"] = result.suite;
  if (!note.empty()) name["note"] = note;
  names_.push_back(dump_json(name));
  return found->second;
}

std::string CommitValues::add(const std::vector<Run>& runs) {
  std::set<std::pair<std::string, CaseId>> seen;
  Json names = Json::array();
  Json values = Json::array();
  for (const Run& run : runs) {
    for (const CaseResult& result : run.results) {
      if (!seen.emplace(run.hardware.name, result.id).second) continue;
      if (result.status != Status::ok) {
        names.push_back(index_of({run.hardware.name, result.id, "status"}, "", Metric(), result));
        values.push_back(Json());
        continue;
      }
      for (const auto& [name, metric] : result.metrics) {
        if (!is_valid(name, metric)) continue;
        const SeriesId series{run.hardware.name, result.id, name};
        // Every commit gives the value in its series' unit where it can, so that the pages need only divide.
        const std::optional<std::size_t> known = data_.find(series);
        const std::string& unit = known ? data_.timeline.tracks[*known].kind.unit : metric.unit;
        const std::optional<double> factor = conversion_factor(metric.unit, unit);
        names.push_back(index_of(series, factor ? unit : metric.unit, metric, result));
        values.push_back(rounded(metric.value * factor.value_or(1)));
      }
    }
  }
  const Run& newest = runs.at(0);
  return document_text({{"commit", newest.commit},
                        {"label", newest.branch},
                        {"dirty", newest.dirty},
                        {"names", std::move(names)},
                        {"values", std::move(values)}});
}

std::string CommitValues::names_document() const { return fmt::format("[{}]", join(names_, ",")); }

}  // namespace pawl::dashboard
