// Groups cases into the panels and lines of a plot against shape, for `pawl run --visualize` and the
// dashboard.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/results/run.h"

namespace pawl::dashboard {

struct PlotPoint {
  double value = 0;
  // Only the dashboard's points have a series, to which they link, and a commit.
  std::string series_id;
  std::string commit;
};

struct PlotCase {
  std::string hardware;
  CaseId id;
  PlotPoint point;
  std::optional<double> limit;
};

struct PlotLine {
  TextMap params;
  std::string label;
  std::size_t style = 0;  // Lines with the same parameters have the same style in every panel.
  std::map<std::string, PlotPoint> points;  // By shape.
};

// The cases that do the same work, at several sizes and in several ways.
struct PlotPanel {
  std::string hardware;
  CaseId id;  // The name, and the parameters that are neither the axis nor a line's.
  std::string title;
  std::vector<std::string> shapes;  // The smallest comes first.
  std::vector<PlotLine> lines;
  std::optional<double> limit;  // The median of the cases' limits.
};

// The parameter `axis` gives a case's shape, and `line_params` choose its line. A later case replaces an
// earlier one at the same point. The panels have no titles yet.
[[nodiscard]] std::vector<PlotPanel> group_into_panels(const std::vector<PlotCase>& cases,
                                                       const std::string& axis,
                                                       const std::vector<std::string>& line_params);

// A run keeps a case's `bandwidth_share` and not the limit that it measured, so this works the limit out
// again.
[[nodiscard]] std::optional<double> limit_from_share(double bandwidth, double share,
                                                     const std::string& share_unit);

// Gives "dtype=bf16, pass=forward".
[[nodiscard]] std::string params_text(const TextMap& params);

}  // namespace pawl::dashboard
