// Draws the allocated bytes over time as an SVG, above a band of the operators that ran.
#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "core/results/units.h"
#include "core/text/svg.h"
#include "core/text/text.h"
#include "runner/profiles/formats.h"

namespace pawl::runner {
namespace {

using svg::kColours;
using svg::round_step;
using svg::text_at;
using svg::xml_text;

constexpr double kWidth = 960;
constexpr double kHeight = 480;
constexpr double kLeft = 84;
constexpr double kRight = 920;
constexpr double kTop = 84;
constexpr double kBottom = 360;
constexpr double kBandTop = kBottom + 8;
constexpr double kBandHeight = 18;
constexpr std::size_t kTitleBytes = 140;
constexpr std::size_t kLegendBytes = 28;
constexpr const char* kGrey = "#bbb";

std::string bytes_text(std::int64_t bytes) { return format_value(static_cast<double>(bytes), "bytes"); }

class Picture {
 public:
  explicit Picture(const ProfileRecording& recording)
      : recording_(recording),
        duration_(static_cast<double>(
            std::max({std::int64_t{1}, recording.iterations.back().end, recording.allocated.back().time}))),
        peak_(std::max(1.0, static_cast<double>(recording.peak().bytes))),
        byte_step_(std::exp2(std::max(0.0, std::ceil(std::log2(peak_ / 6))))),
        byte_steps_(static_cast<int>(peak_ / byte_step_) + 1) {}

  [[nodiscard]] std::string heading(const CaseId& id) const {
    const MemoryLevel& peak = recording_.peak();
    const std::int64_t first = recording_.allocated.front().bytes;
    const std::string culprit = shorten(recording_.operator_at(peak.time), 2 * kLegendBytes);
    const std::string summary =
        recording_.allocated.size() == 1
            ? fmt::format("{} throughout: these iterations allocate nothing", bytes_text(first))
            : fmt::format("Peak {}{}; {} at the start, {} at the end", bytes_text(peak.bytes),
                          culprit.empty() ? "" : " in " + culprit, bytes_text(first),
                          bytes_text(recording_.allocated.back().bytes));
    return text_at(16, 26, shorten(id.label(), kTitleBytes)) +
           text_at(16, 50, summary, "font-size='15' font-weight='bold'");
  }

  [[nodiscard]] std::string axes() const {
    std::string svg;
    for (int step = 0; step <= byte_steps_; ++step) {
      const double bytes = step * byte_step_;
      svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#ddd'/>\n", kLeft, y(bytes), kRight);
      svg += text_at(kLeft - 8, y(bytes) + 4, format_value(bytes, "bytes"), "text-anchor='end'");
    }
    const double time_step = round_step(std::max(1.0, duration_ / 8));
    for (int step = 0; step * time_step <= duration_; ++step) {
      const double time = step * time_step;
      svg += fmt::format("<path d='M{:.1f} {}v5' stroke='#555'/>\n", x(time), kBandTop + kBandHeight);
      svg += text_at(x(time), kBandTop + kBandHeight + 19, step == 0 ? "0" : format_value(time, "ns"),
                     "text-anchor='middle'");
    }
    int number = 0;
    for (const Period& iteration : recording_.iterations) {
      svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='#888' stroke-dasharray='3 3'/>\n",
                         x(iteration.start), kTop - 16, kBottom);
      svg += text_at(x(iteration.start) + 5, kTop - 6, fmt::format("iteration {}", ++number), "fill='#555'");
    }
    return svg;
  }

  [[nodiscard]] std::string levels() const {
    std::string line = fmt::format("M{} {:.1f}", kLeft, y(recording_.allocated.front().bytes));
    for (const MemoryLevel& level : recording_.allocated)
      line += fmt::format("H{:.1f}V{:.1f}", x(level.time), y(level.bytes));
    line += fmt::format("H{}", kRight);
    return fmt::format(
        "<path d='{0}V{1}H{2}Z' fill='#345' fill-opacity='0.15'/>\n"
        "<path d='{0}' fill='none' stroke='#345' stroke-width='1.5'/>\n"
        "<circle cx='{3:.1f}' cy='{4:.1f}' r='4' fill='#c00'/>\n",
        line, kBottom, kLeft, x(recording_.peak().time), y(recording_.peak().bytes));
  }

  // The costliest operators have a colour each.
  [[nodiscard]] std::string operators() const {
    std::map<std::string, const char*> colours;
    for (const ProfileSpan& span : recording_.spans) {
      if (span.thread == 0) colours[span.name] = kGrey;
    }
    if (colours.empty()) return {};
    std::string svg = text_at(kLeft - 8, kBandTop + 13, "operator", "text-anchor='end'");
    std::size_t used = 0;
    for (const FunctionCost& costly : recording_.operator_times()) {
      if (used == kColours.size() || !colours.contains(costly.name)) continue;
      colours[costly.name] = kColours[used];
      svg += legend_entry(used, kColours[used], costly.name);
      ++used;
    }
    if (colours.size() > used) svg += legend_entry(used, kGrey, "others");
    for (const OwnTime& own : recording_.own_times) {
      const ProfileSpan& span = recording_.spans[own.span];
      const double width = x(own.end) - x(own.start);
      if (span.thread != 0 || width < 0.05) continue;
      svg += fmt::format(
          "<rect x='{:.2f}' y='{}' width='{:.2f}' height='{}' fill='{}'><title>{}</title></rect>\n",
          x(own.start), kBandTop, width, kBandHeight, colours.at(span.name),
          xml_text(trim(span.name + ' ' + span.details)));
    }
    return svg;
  }

 private:
  [[nodiscard]] static std::string legend_entry(std::size_t index, const char* colour,
                                                const std::string& name) {
    constexpr std::size_t kColumns = 4;
    const std::size_t line = index / kColumns;
    const double left = kLeft + static_cast<double>(index % kColumns) * (kRight - kLeft) / kColumns;
    const double top = kHeight - 52 + 22 * static_cast<double>(line);
    return fmt::format("<rect x='{}' y='{}' width='12' height='12' fill='{}'/>\n", left, top, colour) +
           text_at(left + 18, top + 10, shorten(name, kLegendBytes));
  }

  template <typename Number>
  [[nodiscard]] double x(Number time) const {
    return kLeft + (kRight - kLeft) * std::min(1.0, static_cast<double>(time) / duration_);
  }
  template <typename Number>
  [[nodiscard]] double y(Number bytes) const {
    return kBottom -
           (kBottom - kTop) * std::max(0.0, static_cast<double>(bytes)) / (byte_steps_ * byte_step_);
  }

  const ProfileRecording& recording_;
  double duration_;
  double peak_;
  double byte_step_;
  int byte_steps_;
};

}  // namespace

std::string memory_picture(const ProfileRecording& recording, const CaseId& id) {
  const Picture picture(recording);
  return svg::document(kWidth, kHeight, "Memory of " + id.label(),
                       picture.heading(id) + picture.axes() + picture.levels() + picture.operators());
}

}  // namespace pawl::runner
