#include "dashboard_export/documents/suite_means.h"

#include <algorithm>
#include <cmath>

#include "core/results/units.h"

namespace pawl::dashboard {
namespace {

// Keeps `most` evenly spaced points, the first and the last among them.
void thin(SuiteLine& line, std::size_t most) {
  const std::size_t size = line.places.size();
  if (size <= most) return;
  for (std::size_t i = 0; i < most; ++i) {
    const std::size_t kept = i * (size - 1) / (most - 1);
    line.places[i] = line.places[kept];
    line.values[i] = line.values[kept];
  }
  line.places.resize(most);
  line.values.resize(most);
}

}  // namespace

void SuiteMeans::add(std::size_t series, const judge::Readings& by_commit) {
  const SeriesId& id = data_.timeline.tracks.at(series).id;
  const SeriesInfo& about = data_.series.at(series);
  const std::vector<double>& values = by_commit.values;
  const bool has_ratios = !is_decibels(data_.timeline.tracks.at(series).kind.unit) && !values.empty() &&
                          std::all_of(values.begin(), values.end(), [](double value) { return value > 0; });
  if (!about.is_judged || !has_ratios) return;
  Chain& chain = chains_[{about.suite, id.hardware, id.metric, about.better}];
  ++chain.series;
  ++chain.steps[data_.place(by_commit.runs.front())].starting;
  ++chain.steps[data_.place(by_commit.runs.back())].ending;
  for (std::size_t i = 1; i < values.size(); ++i)
    chain.steps[data_.place(by_commit.runs[i])].logarithms += std::log(values[i]) - std::log(values[i - 1]);
}

std::vector<SuiteLine> SuiteMeans::lines(std::size_t most_points) const {
  std::vector<SuiteLine> lines;
  std::size_t points = 0;
  for (const auto& [key, chain] : chains_) {
    const auto& [suite, hardware, metric, better] = key;
    SuiteLine& line = lines.emplace_back(SuiteLine{suite, hardware, metric, better, chain.series});
    double level = 0;
    int spanning = 0;
    for (const auto& [place, step] : chain.steps) {
      if (spanning > 0) level += step.logarithms / spanning;
      spanning += step.starting - step.ending;
      line.places.push_back(place);
      line.values.push_back(std::exp(level));
    }
    points += line.places.size();
  }
  if (points <= most_points) return lines;
  for (SuiteLine& line : lines) thin(line, std::max<std::size_t>(2, most_points / lines.size()));
  return lines;
}

}  // namespace pawl::dashboard
