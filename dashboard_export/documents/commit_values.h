// Each commit's plain values, which a static site puts side by side for two commits that pawl has not judged.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "dashboard_export/documents/dashboard_data.h"

namespace pawl::dashboard {

class CommitValues {
 public:
  explicit CommitValues(const DashboardData& data) : data_(data) {}

  // Gives the document of one commit. Where several of `runs` have a case, the first run counts.
  [[nodiscard]] std::string add(const std::vector<Run>& runs);
  // The commits' documents name their rows by an index in this list, so that each name is written once.
  [[nodiscard]] std::string names_document() const;

 private:
  [[nodiscard]] std::size_t index_of(const SeriesId& series, const std::string& unit, const Metric& metric,
                                     const CaseResult& result);

  const DashboardData& data_;
  // By series, unit, suite and note.
  std::map<std::tuple<SeriesId, std::string, std::string, std::string>, std::size_t> indexes_;
  std::vector<std::string> names_;
};

}  // namespace pawl::dashboard
