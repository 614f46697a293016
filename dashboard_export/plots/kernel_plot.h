// The plot of one benchmark against its shapes, and its picture as SVG.
#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"
#include "dashboard_export/plots/panels.h"

namespace pawl::dashboard {

// This many lines have a marker and a colour of their own. In a file, further lines go to another panel.
inline constexpr std::size_t kLinesPerPanel = 6;

struct KernelPlot {
  std::string name;
  std::string metric;
  std::string unit;
  std::string axis;               // The parameter whose values are the shapes.
  std::string about;              // The hardware, the commit, and the parameters that all cases share.
  std::string omissions;          // The cases that have no point, counted by the reason.
  std::vector<PlotPanel> panels;  // The panels of one hardware share a scale.
};

// Gives a plot for each benchmark's name, with no panel if there is nothing to draw. `runs` are the parts of
// one run, by hardware.
[[nodiscard]] std::vector<KernelPlot> kernel_plots(const std::vector<Run>& runs);

// Draws a whole file, with a title and captions. The plot must have a panel.
[[nodiscard]] std::string plot_picture(const KernelPlot& plot);
// Draws only the first panel, narrow enough for a card of the dashboard.
[[nodiscard]] std::string card_picture(const KernelPlot& plot);

}  // namespace pawl::dashboard
