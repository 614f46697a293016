#include "dashboard_export/plots/kernel_plot.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "core/results/statistics.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "dashboard_export/documents/parts.h"

namespace pawl::dashboard {
namespace {

struct Quantity {
  const char* metric;
  const char* unit;
};

// The most telling first.
constexpr std::array<Quantity, 3> kQuantities{
    {{"bandwidth", "GB/s"}, {"time", "ns"}, {"instructions", "count"}}};

struct Case {
  const Run* run = nullptr;
  const CaseResult* result = nullptr;
};

std::optional<double> value_of(const CaseResult& result, const Quantity& quantity) {
  // Far outside any measurement, and well inside what an axis can be worked out for.
  constexpr double kExtreme = 1e30;
  const auto found = result.metrics.find(quantity.metric);
  if (result.status != Status::ok || found == result.metrics.end()) return std::nullopt;
  const Metric& metric = found->second;
  const double value = metric.value * conversion_factor(metric.unit, quantity.unit).value_or(0);
  return value > 1 / kExtreme && value < kExtreme ? std::optional(value) : std::nullopt;
}

// The one that most cases have.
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

// `shape`, or else the numeric parameter with the most values.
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

// A run measures the limit among its cases, and keeps only each one's share of it.
std::optional<double> limit_of(const Case& one, double value) {
  const auto share = one.result->metrics.find("bandwidth_share");
  if (share != one.result->metrics.end() && share->second.value > 1e-9 && std::isfinite(share->second.value))
    return value / share->second.value * (share->second.unit == "%" ? 100 : 1);
  return std::nullopt;
}

std::string params_text(const TextMap& params) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : params) parts.push_back(fmt::format("{}={}", name, value));
  return join(parts, ", ");
}

// Moves out the parameters that say how the work is done, as opposed to what the work is.
TextMap take_rivals(TextMap& params, bool has_recipes) {
  TextMap rivals;
  for (const char* name : {"backend", "compile_mode", "recipe", "sparsity"})
    rivals.insert(params.extract(name));
  if (!has_recipes) rivals.insert(params.extract("mode"));
  return rivals;
}

class PlotMaker {
 public:
  PlotMaker(const std::string& name, const std::vector<Case>& cases)
      : quantity_(quantity_of(cases)), plot_{name, quantity_.metric, quantity_.unit, axis_of(cases)} {
    std::map<std::string, std::size_t> omitted;
    for (const Case& one : cases) {
      if (one.result->status != Status::ok) {
        ++omitted[std::string(kStatusWords.name(one.result->status))];
      } else if (!value_of(*one.result, quantity_)) {
        ++omitted["with no " + plot_.metric];
      } else if (plot_.axis.empty() || !one.result->id.params.contains(plot_.axis)) {
        ++omitted["with no " + plot_.axis];
      } else {
        cases_.push_back(one);
      }
    }
    std::vector<std::string> parts;
    parts.reserve(omitted.size());
    for (const auto& [reason, count] : omitted) parts.push_back(fmt::format("{} {}", count, reason));
    plot_.omissions = join(parts, ", ");
  }

  KernelPlot make() && {
    if (cases_.empty()) return std::move(plot_);
    find_shared();
    std::map<std::pair<std::string, TextMap>, Group> groups;
    for (const Case& one : cases_) {
      TextMap params = one.result->id.params;
      const std::string shape = take_param(params, plot_.axis);
      for (const auto& shared : shared_) params.erase(shared.first);
      const TextMap rivals = take_rivals(params, has_recipes_);
      places_[rivals] = 0;
      Group& group = groups[{one.run->hardware.name, params}];
      const double value = value_of(*one.result, quantity_).value_or(0);
      group.shapes.emplace(shape_size(shape), shape);
      group.lines[rivals][shape] = value;
      if (plot_.metric != "bandwidth") continue;
      if (const std::optional<double> limit = limit_of(one, value)) group.limits.push_back(*limit);
    }
    std::size_t next = 0;
    for (auto& entry : places_) entry.second = next++;
    for (const auto& [key, group] : groups) add_panels(key.first, key.second, group);
    return std::move(plot_);
  }

 private:
  // The cases that do the same work, but for its size.
  struct Group {
    std::set<std::pair<double, std::string>> shapes;
    std::map<TextMap, std::map<std::string, double>> lines;
    std::vector<double> limits;
  };

  void find_shared() {
    const Run& run = *cases_.front().run;
    shared_ = cases_.front().result->id.params;
    shared_.erase(plot_.axis);
    for (const Case& one : cases_) {
      const TextMap& params = one.result->id.params;
      std::erase_if(shared_, [&](const auto& shared) {
        return !params.contains(shared.first) || params.at(shared.first) != shared.second;
      });
      has_recipes_ = has_recipes_ || params.contains("recipe");
      is_one_hardware_ = is_one_hardware_ && one.run == &run;
    }
    has_recipes_ = has_recipes_ && !shared_.contains("recipe");
    plot_.about = listed({is_one_hardware_ ? run.hardware.name : "",
                          short_commit(run.commit) + (run.dirty ? "+dirty" : ""), params_text(shared_)});
  }

  void add_panels(const std::string& hardware, const TextMap& params, const Group& group) {
    PlotPanel blank{listed({is_one_hardware_ ? "" : hardware, params_text(params)}), hardware};
    for (const auto& shape : group.shapes) blank.shapes.push_back(shape.second);
    if (!group.limits.empty()) blank.limit = median(group.limits);
    std::map<std::size_t, PlotPanel> panels;
    for (const auto& [rivals, values] : group.lines) {
      const std::size_t place = places_.at(rivals);
      // A case's name leaves out a parameter that has its default.
      const std::string label = !rivals.empty() ? params_text(rivals) : places_.size() > 1 ? "default" : "";
      panels.try_emplace(place / kLinesPerPanel, blank)
          .first->second.lines.push_back({label, place % kLinesPerPanel, values});
    }
    for (auto& entry : panels) plot_.panels.push_back(std::move(entry.second));
  }

  static std::string listed(std::vector<std::string> parts) {
    std::erase(parts, "");
    return join(parts, " · ");
  }

  Quantity quantity_;
  KernelPlot plot_;
  std::vector<Case> cases_;  // Those with a point.
  TextMap shared_;
  bool has_recipes_ = false;
  bool is_one_hardware_ = true;
  std::map<TextMap, std::size_t> places_;  // Of the lines, over all panels.
};

}  // namespace

std::vector<KernelPlot> kernel_plots(const std::vector<Run>& runs) {
  std::map<std::string, std::vector<Case>> by_name;
  for (const Run& run : runs) {
    for (const CaseResult& result : run.results) by_name[result.id.name].push_back({&run, &result});
  }
  std::vector<KernelPlot> plots;
  plots.reserve(by_name.size());
  for (const auto& [name, cases] : by_name) plots.push_back(PlotMaker(name, cases).make());
  return plots;
}

}  // namespace pawl::dashboard
