#include "regress/report/flame_graph.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/results/units.h"
#include "core/text/svg.h"
#include "core/text/text.h"
#include "regress/report/explanations.h"

namespace pawl::report {
namespace {

constexpr double kPictureWidth = 1100;
constexpr double kMargin = 12;
constexpr double kBoxHeight = 18;
constexpr double kLetterWidth = 6.8;

// A box is as wide as the larger of its two costs, so that a function which only one side runs shows too.
double width_of(const judge::Flame& flame) { return std::max(flame.base, flame.head); }

// `share` is the box's change, as a share of the largest. The colours are those of the shared palette.
std::string fill_of(double share) {
  const auto towards = [&](int full) {
    return static_cast<int>(std::lround(232 + 0.75 * std::abs(share) * (full - 232)));
  };
  return share > 0 ? fmt::format("#{:02x}{:02x}{:02x}", towards(0xd5), towards(0x5e), towards(0))
                   : fmt::format("#{:02x}{:02x}{:02x}", towards(0x56), towards(0xb4), towards(0xe9));
}

// Returns the room that each box needs, which is more than its width if its callees took work from each
// other.
std::vector<double> rooms_of(const std::vector<judge::Flame>& flames, double& total) {
  std::vector<double> rooms(flames.size());
  std::vector<double> of_level(flames.size() + 1);
  for (std::size_t index = flames.size(); index-- > 0;) {
    const int depth = flames[index].depth;
    rooms[index] = std::max(width_of(flames[index]), std::exchange(of_level[depth + 1], 0));
    of_level[depth] += rooms[index];
  }
  total = of_level.front();
  return rooms;
}

// Appends the boxes, with callers above their callees. Returns the height that they take.
double draw_flames(const std::vector<judge::Flame>& flames, double top, std::string& body) {
  double total = 0;
  const std::vector<double> rooms = rooms_of(flames, total);
  double largest = 1e-9;
  for (const judge::Flame& flame : flames) largest = std::max(largest, std::abs(flame.head - flame.base));
  std::vector<double> lefts(flames.size() + 1, kMargin);
  double height = 0;
  for (std::size_t index = 0; index < flames.size() && total > 0; ++index) {
    const judge::Flame& flame = flames[index];
    const double width = rooms[index] / total * (kPictureWidth - 2 * kMargin);
    const double left = lefts[flame.depth + 1] = lefts[flame.depth];
    const double y = top + flame.depth * kBoxHeight;
    lefts[flame.depth] += width;
    height = std::max(height, y + kBoxHeight - top);
    const auto letters = static_cast<std::size_t>(width / kLetterWidth);
    body += fmt::format(
        "<g><title>{}: {:.1f}% → {:.1f}% of the base</title>"
        "<rect x='{:.1f}' y='{:.1f}' width='{:.1f}' height='{}' fill='{}' stroke='#fff'/>{}</g>\n",
        svg::xml_text(flame.name), 100 * flame.base, 100 * flame.head, left, y, width, kBoxHeight,
        fill_of((flame.head - flame.base) / largest),
        letters < 6 ? "" : svg::text_at(left + 3, y + kBoxHeight - 5, brief_name(flame.name, letters - 1)));
  }
  return height;
}

}  // namespace

std::string flame_graphs(const RowList& rows) {
  constexpr std::size_t kTitleBytes = 150;
  std::string body;
  double top = kMargin + kBoxHeight;
  for (const judge::Row* row : rows) {
    if (!row->cause || row->cause->flames.empty()) continue;
    const std::string title = fmt::format("{}: {} {}", case_text(row->id), row->metric, change_text(*row));
    body +=
        svg::text_at(kMargin, top + 1.5 * kBoxHeight - 5, shorten(title, kTitleBytes), "font-weight='bold'");
    top += 1.5 * kBoxHeight;
    top += draw_flames(row->cause->flames, top, body);
  }
  if (body.empty()) return {};
  body +=
      svg::text_at(kMargin, kMargin + 8,
                   "Callers stand above their callees. Orange costs more at the head, and blue costs less. "
                   "Point at a box for its figures.",
                   "fill='#555'");
  return svg::document(kPictureWidth, top + kMargin, "Differential flame graph", body);
}

}  // namespace pawl::report
