// Each commit's values, for site/judge.js to compare any two. The judge resolves tolerances, directions and
// which metrics count, by judging the commit against itself; what is left is arithmetic.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "regress/judge/judge.h"

namespace pawl::dashboard {

class Snapshots {
 public:
  // The document of one commit's runs. Its rows refer to the kinds.
  [[nodiscard]] std::string add(const std::vector<Run>& runs, const judge::JudgeOptions& options);
  // What rows of all the commits have in common, once each.
  [[nodiscard]] std::string kinds_document() const;

 private:
  [[nodiscard]] std::size_t kind_of(const judge::Row& row);

  using Traits = std::tuple<std::string, std::string, Better, judge::Evidence, double, bool, bool,
                            judge::RowVerdict, std::string>;
  std::map<std::pair<SeriesId, Traits>, std::size_t> places_;
  std::vector<std::string> kinds_;
};

}  // namespace pawl::dashboard
