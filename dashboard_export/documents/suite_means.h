// The geometric mean of each suite by commit, gathered one series at a time.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "dashboard_export/documents/parts.h"

namespace pawl::dashboard {

// A step from one commit to the next is the mean change of the series that span it, so a series that starts
// or ends does not move the line.
class SuiteMeans {
 public:
  explicit SuiteMeans(const DashboardData& data) : data_(data) {}

  void add(std::size_t series, const judge::Readings& by_commit);
  // Gives the overview's `suites`. Their lines are thinned to about `most_points` points in all.
  [[nodiscard]] Json lines(std::size_t most_points) const;

 private:
  struct Step {
    double logarithms = 0;
    int starting = 0;
    int ending = 0;
  };
  struct Chain {
    std::size_t series = 0;
    std::map<std::size_t, Step> steps;  // By index in DashboardData::commits.
  };

  const DashboardData& data_;
  std::map<std::tuple<std::string, std::string, std::string, Better>, Chain> chains_;
};

}  // namespace pawl::dashboard
