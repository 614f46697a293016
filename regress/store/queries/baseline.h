// Walks back from the base through the runs that may be a baseline, to find those a head is compared with.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "regress/store/postgres/database.h"
#include "regress/store/store.h"

namespace pawl::store {

// The best runs come first, and the store is read only as far as runs are asked for.
class BaselineCandidates {
 public:
  // `ancestors` are nearest first, and must outlive this object.
  BaselineCandidates(Transaction& transaction, const std::string& project,
                     const std::vector<std::string>& hardware_keys, std::span<const std::string> ancestors,
                     const std::vector<std::string>& excluded_runs);

  // Returns the runs of the next `commits` commits that have any, each commit's newest first. Takes no
  // further commit once it has `enough_runs`.
  [[nodiscard]] std::vector<int> take(std::size_t commits, std::size_t enough_runs);

 private:
  void read_page();

  Transaction& transaction_;
  std::span<const std::string> ancestors_;
  ArrayParameter excluded_runs_;
  int project_;
  std::vector<int> hardware_;
  std::size_t read_ = 0;
  std::set<std::string_view> seen_;
  std::map<int, std::vector<int>> commits_;  // Each commit's runs, by its distance from the base.
};

// Implements Store::baseline_runs. The search walks away from the base and stops once every series is
// settled, so its cost follows the distance to the answer and not the length of the history.
[[nodiscard]] std::vector<Run> find_baseline_runs(Transaction& transaction, const BaselineQuery& query,
                                                  const std::vector<std::string>& hardware_keys);

}  // namespace pawl::store
