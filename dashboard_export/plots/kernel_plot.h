// One benchmark of one run, against its shapes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/results/run.h"

namespace pawl::dashboard {

// As many as have a marker and a colour of their own. More go to another panel.
inline constexpr std::size_t kLinesPerPanel = 6;

struct PlotLine {
  std::string label;
  std::size_t style = 0;                 // Below kLinesPerPanel, and the same in every panel.
  std::map<std::string, double> values;  // By shape.
};

struct PlotPanel {
  std::string title;
  std::string hardware;             // Its panels share a scale.
  std::vector<std::string> shapes;  // The smallest first.
  std::vector<PlotLine> lines;
  std::optional<double> limit;
};

struct KernelPlot {
  std::string name;
  std::string metric;
  std::string unit;
  std::string axis;               // The parameter whose values are the shapes.
  std::string about;              // The hardware, the commit, and the parameters that all cases share.
  std::string omissions;          // The cases that have no point, counted by the reason.
  std::vector<PlotPanel> panels;  // None if there is nothing to plot.
};

// One for each benchmark's name. `runs` are the parts of one run, by hardware.
[[nodiscard]] std::vector<KernelPlot> kernel_plots(const std::vector<Run>& runs);

// As an SVG file. It must have a panel.
[[nodiscard]] std::string plot_picture(const KernelPlot& plot);

}  // namespace pawl::dashboard
