// Walking back from the base through the runs that may be a baseline.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "regress/store/postgres/database.h"

namespace pawl::store {

// The best runs come first, and the store is read only as far as runs are asked for.
class BaselineCandidates {
 public:
  // `ancestors` are nearest first, and must outlive this object.
  BaselineCandidates(Transaction& transaction, const std::string& project,
                     const std::vector<std::string>& hardware_keys, std::span<const std::string> ancestors,
                     const std::vector<std::string>& excluded_runs);

  // Returns the runs of the next commit that has any, newest first. Returns no run after the last commit.
  [[nodiscard]] std::vector<int> next_commit();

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

}  // namespace pawl::store
