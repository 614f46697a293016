#include "dashboard_export/plots/kernel_plot.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "core/results/units.h"
#include "core/text/text.h"

namespace pawl::dashboard {
namespace {

struct Quantity {
  const char* metric;
  const char* unit;
};

// The metrics that a plot can show. Where as many cases have two of them, the earlier wins.
constexpr std::array<Quantity, 3> kQuantities{
    {{"bandwidth", "GB/s"}, {"time", "ns"}, {"instructions", "count"}}};

struct Case {
  const Run* run = nullptr;
  const CaseResult* result = nullptr;
};

std::optional<double> value_of(const CaseResult& result, const Quantity& quantity) {
  // A value beyond this bound is no measurement, and could overflow the arithmetic of an axis.
  constexpr double kExtreme = 1e30;
  const auto found = result.metrics.find(quantity.metric);
  if (result.status != Status::ok || found == result.metrics.end()) return std::nullopt;
  const Metric& metric = found->second;
  const double value = metric.value * conversion_factor(metric.unit, quantity.unit).value_or(0);
  return value > 1 / kExtreme && value < kExtreme ? std::optional(value) : std::nullopt;
}

// Chooses the quantity that most cases have.
Quantity quantity_of(const std::vector<Case>& cases) {
  const auto count = [&](const Quantity& quantity) {
    return std::count_if(cases.begin(), cases.end(),
                         [&](const Case& one) { return value_of(*one.result, quantity).has_value(); });
  };
  return *std::max_element(
      kQuantities.begin(), kQuantities.end(),
      [&](const Quantity& one, const Quantity& other) { return count(one) < count(other); });
}

bool is_shape(const std::string& text) {
  const std::vector<std::string> parts = split(text, 'x');
  return std::all_of(parts.begin(), parts.end(),
                     [](const std::string& part) { return parse_number(part).has_value(); });
}

// Chooses `shape`, or else the numeric parameter with the most values.
std::string axis_of(const std::vector<Case>& cases) {
  std::map<std::string, std::set<std::string>> values;
  for (const Case& one : cases) {
    for (const auto& [name, value] : one.result->id.params) values[name].insert(value);
  }
  if (values.contains("shape")) return "shape";
  std::string axis;
  std::size_t most = 0;
  for (const auto& [name, own] : values) {
    if (own.size() <= most || !std::all_of(own.begin(), own.end(), is_shape)) continue;
    axis = name;
    most = own.size();
  }
  return axis;
}

// Counts by their reason the cases that have no point, and removes them.
std::string take_omissions(std::vector<Case>& cases, const Quantity& quantity, const std::string& axis) {
  std::map<std::string, std::size_t> counts;
  std::vector<Case> kept;
  for (const Case& one : cases) {
    if (one.result->status != Status::ok) {
      ++counts[kStatusWords.name(one.result->status)];
    } else if (!value_of(*one.result, quantity)) {
      ++counts[std::string("with no ") + quantity.metric];
    } else if (axis.empty() || !one.result->id.params.contains(axis)) {
      ++counts["with no " + axis];
    } else {
      kept.push_back(one);
    }
  }
  cases = std::move(kept);
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [reason, count] : counts) parts.push_back(fmt::format("{} {}", count, reason));
  return join(parts, ", ");
}

// The parameters, other than the axis, that have one value in all the cases.
TextMap shared_params(const std::vector<Case>& cases, const std::string& axis) {
  TextMap shared = cases.front().result->id.params;
  shared.erase(axis);
  for (const Case& one : cases) {
    const TextMap& params = one.result->id.params;
    std::erase_if(shared, [&](const auto& param) {
      return !params.contains(param.first) || params.at(param.first) != param.second;
    });
  }
  return shared;
}

// The parameters that say how the work is done, and not what the work is. Recipes are compared within one
// mode.
std::vector<std::string> line_params_of(const std::vector<PlotCase>& cases) {
  std::vector<std::string> names{"backend", "compile_mode", "recipe", "sparsity"};
  const auto has_recipe = [](const PlotCase& one) { return one.id.params.contains("recipe"); };
  if (std::none_of(cases.begin(), cases.end(), has_recipe)) names.emplace_back("mode");
  return names;
}

PlotCase plot_case(const Case& one, const Quantity& quantity, const TextMap& shared) {
  const CaseResult& result = *one.result;
  PlotCase drawn{one.run->hardware.name, result.id};
  drawn.point.value = value_of(result, quantity).value_or(0);
  for (const auto& param : shared) drawn.id.params.erase(param.first);
  const auto share = result.metrics.find("bandwidth_share");
  if (std::string_view(quantity.metric) == "bandwidth" && share != result.metrics.end())
    drawn.limit = limit_from_share(drawn.point.value, share->second.value, share->second.unit);
  return drawn;
}

std::string caption_text(std::vector<std::string> parts) {
  std::erase(parts, "");
  return join(parts, " · ");
}

// Adds the panel in as many parts as it takes to give each line a marker and a colour of its own.
void add_panel(KernelPlot& plot, PlotPanel panel) {
  std::vector<PlotLine> lines;
  lines.swap(panel.lines);
  std::map<std::size_t, PlotPanel> parts;
  for (const PlotLine& line : lines) {
    PlotPanel& part = parts.try_emplace(line.style / kLinesPerPanel, panel).first->second;
    part.lines.push_back(line);
    part.lines.back().style %= kLinesPerPanel;
  }
  for (auto& part : parts) plot.panels.push_back(std::move(part.second));
}

KernelPlot plot_of(const std::string& name, std::vector<Case> cases) {
  const Quantity quantity = quantity_of(cases);
  KernelPlot plot{name, quantity.metric, quantity.unit, axis_of(cases)};
  plot.omissions = take_omissions(cases, quantity, plot.axis);
  if (cases.empty()) return plot;

  const Run& run = *cases.front().run;
  const bool is_one_hardware =
      std::all_of(cases.begin(), cases.end(), [&](const Case& one) { return one.run == &run; });
  const TextMap shared = shared_params(cases, plot.axis);
  plot.about = caption_text({is_one_hardware ? run.hardware.name : "",
                             short_commit(run.commit) + (run.dirty ? "+dirty" : ""), params_text(shared)});
  std::vector<PlotCase> drawn;
  drawn.reserve(cases.size());
  for (const Case& one : cases) drawn.push_back(plot_case(one, quantity, shared));
  for (PlotPanel& panel : group_into_panels(drawn, plot.axis, line_params_of(drawn))) {
    panel.title = caption_text({is_one_hardware ? "" : panel.hardware, params_text(panel.id.params)});
    add_panel(plot, std::move(panel));
  }
  return plot;
}

}  // namespace

std::vector<KernelPlot> kernel_plots(const std::vector<Run>& runs) {
  std::map<std::string, std::vector<Case>> by_name;
  for (const Run& run : runs) {
    for (const CaseResult& result : run.results) by_name[result.id.name].push_back({&run, &result});
  }
  std::vector<KernelPlot> plots;
  plots.reserve(by_name.size());
  for (const auto& [name, cases] : by_name) plots.push_back(plot_of(name, cases));
  return plots;
}

}  // namespace pawl::dashboard
