#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "regress/store/postgres/database.h"

namespace pawl::store {

// The runs that may be a baseline, best first, read from the store only as far as they are asked for.
class BaselineCandidates {
 public:
  // `ancestors` are nearest first, and must outlive this.
  BaselineCandidates(Transaction& transaction, const std::string& project,
                     const std::vector<std::string>& hardware_keys, std::span<const std::string> ancestors,
                     const std::vector<std::string>& excluded_runs);

  // All the runs of the next commit that has any, newest first; none at the end.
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
  std::map<int, std::vector<int>> commits_;  // By distance.
};

}  // namespace pawl::store
