// The documents about one commit: its plain values, which a static site puts side by side for two commits
// that pawl has not judged, and its samples and functions.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "dashboard_export/documents/dashboard_data.h"
#include "regress/store/queries/bare_values.h"

namespace pawl::dashboard {

// Where several of a commit's runs have a case, the first run counts.
struct CommitRuns {
  std::vector<store::StoredRun> headers;
  std::vector<store::BareRun> values;  // One for each header.
};

struct SeriesDetails {
  std::string id;
  std::string json;  // Its samples and functions.
};
using Details = std::vector<SeriesDetails>;

// The values name their series by its id in the store, so that a commit's documents never change.
class CommitDocuments {
 public:
  explicit CommitDocuments(store::SeriesNames names);

  [[nodiscard]] std::string names_document(const DashboardData& data) const;
  [[nodiscard]] std::string values_document(const CommitRuns& runs) const;
  [[nodiscard]] Details details(const CommitRuns& runs) const;

 private:
  template <typename Value, typename NotOk>
  void visit(const CommitRuns& runs, Value visit_value, NotOk visit_not_ok) const;

  store::SeriesNames names_;
  std::unordered_map<int, std::string> public_ids_;
};

[[nodiscard]] std::string details_document(const std::string& commit, std::span<const SeriesDetails> details);

}  // namespace pawl::dashboard
