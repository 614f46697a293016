#include "flows/output/plots.h"

#include <fmt/core.h>

#include "core/io/file_stem.h"
#include "core/io/log.h"
#include "core/text/svg.h"
#include "core/text/text.h"
#include "dashboard_export/plots/kernel_plot.h"

namespace pawl::flows {

void write_plots(const std::vector<Run>& runs, const fs::path& folder) {
  constexpr std::size_t kListBytes = 300;
  std::vector<std::string> written;
  std::vector<std::string> left_out;
  for (const dashboard::KernelPlot& plot : dashboard::kernel_plots(runs)) {
    const fs::path file = folder / (safe_file_stem(plot.name) + ".svg");
    if (plot.panels.empty()) {
      // An earlier run's plot is removed, or it would be taken for this run's.
      if (fs::is_regular_file(file) && svg::is_own(read_text(file))) fs::remove(file);
      left_out.push_back(plot.name);
    } else {
      write_file(file, dashboard::plot_picture(plot));
      written.push_back(file.filename());
    }
  }
  if (!written.empty())
    inform(fmt::format("plots: {} ({})", shown_path(folder), shorten(join(written, ", "), kListBytes)));
  if (left_out.empty()) return;
  const std::string message =
      fmt::format("no plot of {}: a plot needs a case that passed, with a shape or a numeric parameter",
                  shorten(join(left_out, ", "), kListBytes));
  (written.empty() ? warn : inform)(message);
}

}  // namespace pawl::flows
