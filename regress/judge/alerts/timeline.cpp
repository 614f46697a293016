#include "regress/judge/alerts/timeline.h"

#include <algorithm>

namespace pawl::judge {

bool OrderedCommits::add(const std::string& commit) {
  if (!places_.emplace(commit, std::ssize(commits_)).second) return false;
  commits_.push_back(commit);
  follows_parent_.push_back(false);
  return true;
}

void OrderedCommits::add_child(const std::string& commit) {
  if (add(commit)) follows_parent_.back() = true;
}

std::ptrdiff_t OrderedCommits::place(const std::string& commit) const {
  const auto found = places_.find(commit);
  return found == places_.end() ? -1 : found->second;
}

std::size_t OrderedCommits::count(const std::string& good, const std::string& bad) const {
  const std::ptrdiff_t from = place(good);
  const std::ptrdiff_t to = place(bad);
  if (from < 0 || to <= from) return 0;
  const auto end = follows_parent_.begin() + to + 1;
  return std::find(follows_parent_.begin() + from + 1, end, false) == end ? to - from : 0;
}

}  // namespace pawl::judge
