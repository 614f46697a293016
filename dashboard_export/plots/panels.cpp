#include "dashboard_export/plots/panels.h"

#include <fmt/core.h>
#include <cmath>
#include <set>

#include "core/results/statistics.h"
#include "core/text/text.h"
#include "dashboard_export/documents/parts.h"
#include "regress/report/recipe_case.h"

namespace pawl::dashboard {
namespace {

struct PanelCases {
  std::set<std::pair<double, std::string>> shapes;  // By size.
  std::map<TextMap, std::map<std::string, PlotPoint>> lines;
  std::vector<double> limits;
};

}  // namespace

std::vector<PlotPanel> group_into_panels(const std::vector<PlotCase>& cases, const std::string& axis,
                                         const std::vector<std::string>& line_params) {
  std::map<SeriesId, PanelCases> groups;
  std::map<TextMap, std::size_t> styles;
  for (const PlotCase& one : cases) {
    SeriesId key{one.hardware, {one.id.name, one.id.params}};
    const std::string shape = report::take_param(key.id.params, axis);
    TextMap line;
    for (const std::string& name : line_params) line.insert(key.id.params.extract(name));
    styles[line] = 0;
    PanelCases& group = groups[key];
    group.shapes.emplace(shape_size(shape), shape);
    group.lines[line][shape] = one.point;
    if (one.limit) group.limits.push_back(*one.limit);
  }
  std::size_t next = 0;
  for (auto& style : styles) style.second = next++;

  std::vector<PlotPanel> panels;
  panels.reserve(groups.size());
  for (const auto& [key, group] : groups) {
    PlotPanel& panel = panels.emplace_back(PlotPanel{key.hardware, key.id});
    for (const auto& shape : group.shapes) panel.shapes.push_back(shape.second);
    if (!group.limits.empty()) panel.limit = median(group.limits);
    for (const auto& [params, points] : group.lines) {
      // A case's name leaves out a parameter that has its default.
      const std::string label = !params.empty() ? params_text(params) : styles.size() > 1 ? "default" : "";
      panel.lines.push_back({params, label, styles.at(params), points});
    }
  }
  return panels;
}

std::optional<double> limit_from_share(double bandwidth, double share, const std::string& share_unit) {
  if (!std::isfinite(share) || share <= 1e-9) return std::nullopt;
  return bandwidth / share * (share_unit == "%" ? 100 : 1);
}

std::string params_text(const TextMap& params) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : params) parts.push_back(fmt::format("{}={}", name, value));
  return join(parts, ", ");
}

}  // namespace pawl::dashboard
