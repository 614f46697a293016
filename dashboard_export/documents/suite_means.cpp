#include "dashboard_export/documents/suite_means.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/results/units.h"

namespace pawl::dashboard {
namespace {

// Keeps `most` evenly spaced points, the first and the last among them.
template <typename Point>
std::vector<Point> thinned(std::vector<Point> points, std::size_t most) {
  if (points.size() <= most) return points;
  for (std::size_t i = 0; i < most; ++i) points[i] = points[i * (points.size() - 1) / (most - 1)];
  points.resize(most);
  return points;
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
  auto step = chain.steps.find(data_.place(by_commit.runs.front()));
  for (std::size_t i = 1; i < values.size(); ++i) {
    const std::size_t place = data_.place(by_commit.runs[i]);
    ++step;
    if (step == chain.steps.end() || step->first != place) step = chain.steps.try_emplace(place).first;
    step->second.logarithms += std::log(values[i] / values[i - 1]);
  }
}

Json SuiteMeans::lines(std::size_t most_points) const {
  std::size_t points = 0;
  for (const auto& entry : chains_) points += entry.second.steps.size();
  const std::size_t most =
      points <= most_points ? points : std::max<std::size_t>(2, most_points / chains_.size());
  Json list = Json::array();
  for (const auto& [key, chain] : chains_) {
    std::vector<std::size_t> places;
    std::vector<double> values;
    double level = 0;
    int spanning = 0;
    for (const auto& [place, step] : chain.steps) {
      if (spanning > 0) level += step.logarithms / spanning;
      spanning += step.starting - step.ending;
      places.push_back(place);
      values.push_back(std::exp(level));
    }
    const auto& [suite, hardware, metric, better] = key;
    list.push_back({{"suite", suite},
                    {"hardware", hardware},
                    {"metric", metric},
                    {"better", kBetterWords.name(better)},
                    {"series_count", chain.series},
                    {"places", thinned(std::move(places), most)},
                    {"values", rounded_list(thinned(std::move(values), most))}});
  }
  return list;
}

}  // namespace pawl::dashboard
