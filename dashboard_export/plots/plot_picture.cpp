// Draws a kernel's plot as SVG: a grid of panels, each with its legend above it. The colours suit white
// paper; site/widgets.css recolours the classes `ink`, `rule` and `halo` for the dashboard's themes.
#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>

#include "core/results/units.h"
#include "core/text/svg.h"
#include "core/text/text.h"
#include "dashboard_export/plots/kernel_plot.h"
#include "regress/report/cell_text.h"

namespace pawl::dashboard {
namespace {

using svg::text_at;

constexpr double kWidth = 1120;
constexpr double kCardWidth = 400;
constexpr double kMargin = 16;
constexpr double kAxisRoom = 92;
constexpr double kChartHeight = 220;
constexpr double kLineHeight = 18;
constexpr double kLetterWidth = 7.2;  // A little over the mean of a sans-serif font.
constexpr std::size_t kShapeBytes = 24;
constexpr std::size_t kMostShapesInHalf = 16;
constexpr std::size_t kMostShapesWithValues = 5;
constexpr const char* kLimitStroke = "class='ink' stroke='#222' stroke-dasharray='12 5'";

struct Style {
  const char* marker;  // A path from the point.
  const char* dashes;
};

// Each style has its own marker and its own dashes, so that lines can be told apart without colour.
constexpr std::array<Style, kLinesPerPanel> kStyles{{{"m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0", "none"},
                                                     {"m-4-4h8v8h-8z", "6 3"},
                                                     {"m0-6 5.5 10h-11z", "2 3"},
                                                     {"m0-6 6 6-6 6-6-6z", "8 3 2 3"},
                                                     {"m0 6 5.5-10h-11z", "4 6"},
                                                     {"m-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z", "2 2 2 7"}}};

double text_width(const std::string& text) {
  return kLetterWidth * static_cast<double>(report::display_width(text));
}

std::string fitted(const std::string& text, double width) {
  return shorten(report::inline_text(text), static_cast<std::size_t>(width / kLetterWidth));
}

// Beyond the first styles, colours and markers come round again with other dashes.
std::string stroke(const std::string& path, std::size_t style) {
  const char* dashes = kStyles.at((style + style / kLinesPerPanel) % kLinesPerPanel).dashes;
  return fmt::format("<path d='{}' fill='none' stroke='{}' stroke-width='2' stroke-dasharray='{}'/>\n", path,
                     svg::kColours.at(style % kLinesPerPanel), dashes);
}

std::string marker(double x, double y, std::size_t style, const std::string& tip) {
  return fmt::format(
      "<path d='M{:.1f} {:.1f}{}' fill='{}' class='ink' stroke='#222' stroke-width='0.7'>{}</path>\n", x, y,
      kStyles.at(style % kLinesPerPanel).marker, svg::kColours.at(style % kLinesPerPanel),
      tip.empty() ? "" : "<title>" + svg::xml_text(tip) + "</title>");
}

// Bandwidth goes from zero, so that its share of the limit can be seen. Times and counts span decades.
class Scale {
 public:
  Scale(const KernelPlot& plot, const std::string& hardware) : is_linear_(plot.metric == "bandwidth") {
    std::vector<double> values;
    for (const PlotPanel& panel : plot.panels) {
      if (panel.hardware != hardware) continue;
      if (panel.limit) values.push_back(*panel.limit);
      for (const PlotLine& line : panel.lines) {
        for (const auto& point : line.points) values.push_back(point.second.value);
      }
    }
    const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
    // Both scales leave room for a label above the highest value.
    if (is_linear_) {
      // The dashboard draws any stored bandwidth, even zero.
      const double top = std::clamp(*highest, 1e-30, 1e30);
      const double step = svg::round_step(top / 5);
      for (int i = 0; ticks_.empty() || ticks_.back() < top * 1.05; ++i) ticks_.push_back(i * step);
      return;
    }
    const double first = std::floor(std::log10(*lowest));
    const double decades = std::log10(*highest * 1.3) - first;
    const double step = std::ceil(decades / 8);
    for (int i = 0; ticks_.empty() || ticks_.back() < *highest * 1.3; ++i) {
      const double power = std::pow(10, first + i * step);
      ticks_.push_back(power);
      if (decades <= 2 && power < *highest * 1.3) ticks_.insert(ticks_.end(), {2 * power, 5 * power});
    }
  }

  [[nodiscard]] const std::vector<double>& ticks() const { return ticks_; }
  // Gives the value's height, from 0 at the bottom to 1 at the top.
  [[nodiscard]] double place(double value) const {
    return is_linear_ ? std::clamp(value / ticks_.back(), 0.0, 1.0)
                      : std::log(value / ticks_.front()) / std::log(ticks_.back() / ticks_.front());
  }

 private:
  bool is_linear_;
  std::vector<double> ticks_;
};

// Draws one panel, with the top left corner of its chart at the origin.
class PanelPicture {
 public:
  PanelPicture(const KernelPlot& plot, const PlotPanel& panel, double width)
      : plot_(plot),
        panel_(panel),
        scale_(plot, panel.hardware),
        width_(width - kAxisRoom - kMargin),
        step_(width_ / static_cast<double>(panel.shapes.size())) {
    for (const std::string& shape : panel.shapes)
      widest_shape_ = std::max(widest_shape_, text_width(shorten(shape, kShapeBytes)));
    lay_out_heading();
  }

  [[nodiscard]] double room_above() const { return heading_height_ + 10; }
  [[nodiscard]] double room_below() const { return 50 + (is_slanted() ? 0.7 * widest_shape_ : 0); }

  [[nodiscard]] std::string markup(double left, double top) const {
    std::string text =
        fmt::format("<g transform='translate({} {:.1f})'>\n<g transform='translate(0 {})'>\n{}</g>\n",
                    left + kAxisRoom, top, -room_above(), heading_);
    text += axes();
    if (panel_.limit)
      text += fmt::format("<path d='M0 {:.1f}H{}' {}/>\n", y(*panel_.limit), width_, kLimitStroke);
    for (const PlotLine& line : panel_.lines) text += curve(line);
    if (panel_.shapes.size() <= kMostShapesWithValues) {
      for (std::size_t i = 0; i < panel_.shapes.size(); ++i) text += values_at(i);
    }
    return text + "</g>\n";
  }

 private:
  [[nodiscard]] double x(std::size_t shape) const { return (static_cast<double>(shape) + 0.5) * step_; }
  [[nodiscard]] double y(double value) const { return kChartHeight * (1 - scale_.place(value)); }
  [[nodiscard]] bool is_slanted() const { return widest_shape_ + 8 > step_; }

  // The lines' points at one shape stand side by side, so that no marker hides another.
  [[nodiscard]] double x(std::size_t shape, const PlotLine& line) const {
    const auto count = static_cast<double>(panel_.lines.size());
    const double apart =
        panel_.shapes.size() == 1 ? std::min(110.0, step_ / count) : std::min(6.0, step_ / count / 3);
    return x(shape) + apart * (static_cast<double>(&line - panel_.lines.data()) - (count - 1) / 2);
  }

  void lay_out_heading() {
    constexpr double kSample = 36;
    if (!panel_.title.empty()) {
      heading_height_ = kLineHeight;
      heading_ = text_at(0, heading_height_ - 5, fitted(panel_.title, width_), "font-weight='bold'");
    }
    double left = width_;
    const auto add = [&](const std::string& label, const auto& sample) {
      const std::string shown = fitted(label, width_ - kSample - 6);
      const double needed = kSample + 6 + text_width(shown);
      if (left + needed > width_) {
        left = 0;
        heading_height_ += kLineHeight;
      }
      const double middle = heading_height_ - 8;
      heading_ += sample(fmt::format("M{:.1f} {}h{}", left, middle, kSample), left + kSample / 2, middle);
      heading_ += text_at(left + kSample + 6, middle + 4, shown);
      left += needed + 14;
    };
    for (const PlotLine& line : panel_.lines) {
      if (line.label.empty()) continue;
      add(line.label, [&](const std::string& path, double at_x, double at_y) {
        return stroke(path, line.style) + marker(at_x, at_y, line.style, "");
      });
    }
    if (!panel_.limit) return;
    add("limit " + format_value(*panel_.limit, plot_.unit), [](const std::string& path, double, double) {
      return fmt::format("<path d='{}' {}/>\n", path, kLimitStroke);
    });
  }

  [[nodiscard]] std::string axes() const {
    std::string text;
    for (const double tick : scale_.ticks()) {
      text += fmt::format("<path d='M0 {:.1f}H{}' class='rule' stroke='#ddd'/>\n", y(tick), width_);
      text += text_at(-8, y(tick) + 4, tick == 0 ? "0" : format_value(tick, plot_.unit), "text-anchor='end'");
    }
    const auto every = static_cast<std::size_t>(std::ceil(kLineHeight / step_));
    for (std::size_t i = 0; i < panel_.shapes.size(); i += every) {
      const double base = kChartHeight + 19;
      text += fmt::format("<path d='M{:.1f} {}v5' class='ink' stroke='#555'/>\n", x(i), kChartHeight);
      text += text_at(x(i), base, shorten(panel_.shapes[i], kShapeBytes),
                      is_slanted()
                          ? fmt::format("text-anchor='end' transform='rotate(-45 {:.1f} {})'", x(i), base - 8)
                          : "text-anchor='middle'");
    }
    return text;
  }

  [[nodiscard]] std::string tooltip(const PlotLine& line, const std::string& shape, double value) const {
    std::string text = fmt::format("{}{}{}={}: {}", line.label, line.label.empty() ? "" : ", ", plot_.axis,
                                   shape, format_value(value, plot_.unit));
    const double limit = panel_.limit.value_or(0);
    if (limit > 0) text += fmt::format(", {:.0f}% of the limit", 100 * value / limit);
    return text;
  }

  // A line has a gap at each shape that it lacks.
  [[nodiscard]] std::string curve(const PlotLine& line) const {
    std::string path;
    std::string markers;
    char command = 'M';
    for (std::size_t i = 0; i < panel_.shapes.size(); ++i) {
      const auto found = line.points.find(panel_.shapes[i]);
      if (found == line.points.end()) {
        command = 'M';
        continue;
      }
      const auto& [shape, point] = *found;
      path += fmt::format("{}{:.1f} {:.1f}", command, x(i, line), y(point.value));
      const std::string mark =
          marker(x(i, line), y(point.value), line.style, tooltip(line, shape, point.value));
      // The keyboard reaches the same links in the dashboard's tables.
      markers += point.series_id.empty()
                     ? mark
                     : fmt::format("<a href='#/series/{}' tabindex='-1'>{}</a>", point.series_id, mark);
      command = 'L';
    }
    return stroke(path, line.style) + markers;
  }

  // Writes the value above each point of a shape that has room for it.
  [[nodiscard]] std::string values_at(std::size_t shape) const {
    std::vector<std::pair<double, double>> points;  // Value and x.
    for (const PlotLine& line : panel_.lines) {
      if (const auto point = line.points.find(panel_.shapes[shape]); point != line.points.end())
        points.emplace_back(point->second.value, x(shape, line));
    }
    std::sort(points.begin(), points.end());
    std::string text;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto [value, across] = points[i];
      if (panel_.shapes.size() > 1 && i + 1 < points.size() && y(value) - y(points[i + 1].first) < 26)
        continue;
      text += text_at(across, y(value) - 9, format_value(value, plot_.unit),
                      "text-anchor='middle' font-size='11' class='halo' stroke='#fff' stroke-width='3' "
                      "paint-order='stroke'");
    }
    return text;
  }

  const KernelPlot& plot_;
  const PlotPanel& panel_;
  Scale scale_;
  double width_;
  double step_;
  double widest_shape_ = 0;
  std::string heading_;
  double heading_height_ = 0;
};

std::vector<std::string> captions_of(const KernelPlot& plot) {
  std::vector<std::string> captions{plot.about};
  if (std::any_of(plot.panels.begin(), plot.panels.end(),
                  [](const PlotPanel& panel) { return panel.limit.has_value(); }))
    captions.emplace_back(
        "The limit is the machine's measured memory bandwidth. A shape that fits in the cache can exceed "
        "it.");
  if (!plot.omissions.empty()) captions.push_back("Cases not shown: " + plot.omissions + ".");
  std::erase(captions, "");
  return captions;
}

}  // namespace

std::string plot_picture(const KernelPlot& plot) {
  const std::string title =
      fmt::format("{}: {} by {} ({})", shorten(plot.name, 50), plot.metric, shorten(plot.axis, kShapeBytes),
                  plot.metric == "bandwidth" ? "higher is better" : "lower is better, log scale");
  double top = 28;
  std::string body = text_at(kMargin, top, title, "font-size='16' font-weight='bold'");
  for (const std::string& caption : captions_of(plot)) {
    top += kLineHeight;
    body += text_at(kMargin, top, fitted(caption, kWidth - 2 * kMargin), "fill='#555'");
  }
  top += kLineHeight;

  const auto is_wide = [](const PlotPanel& panel) { return panel.shapes.size() > kMostShapesInHalf; };
  const std::size_t columns =
      plot.panels.size() == 1 || std::any_of(plot.panels.begin(), plot.panels.end(), is_wide) ? 1 : 2;
  const double width = kWidth / static_cast<double>(columns);
  for (std::size_t first = 0; first < plot.panels.size(); first += columns) {
    std::vector<PanelPicture> row;
    double above = 0;
    double below = 0;
    for (std::size_t i = first; i < std::min(first + columns, plot.panels.size()); ++i) {
      const PanelPicture& picture = row.emplace_back(plot, plot.panels[i], width);
      above = std::max(above, picture.room_above());
      below = std::max(below, picture.room_below());
    }
    for (std::size_t i = 0; i < row.size(); ++i)
      body += row[i].markup(static_cast<double>(i) * width, top + above);
    top += above + kChartHeight + below;
  }
  return svg::document(kWidth, std::ceil(top), title, body);
}

std::string card_picture(const KernelPlot& plot) {
  const PanelPicture picture(plot, plot.panels.at(0), kCardWidth);
  const double top = picture.room_above();
  const std::string title = fmt::format("{}: {} by {}", plot.name, plot.metric, plot.axis);
  return svg::document(kCardWidth, std::ceil(top + kChartHeight + picture.room_below()), title,
                       picture.markup(0, top));
}

}  // namespace pawl::dashboard
