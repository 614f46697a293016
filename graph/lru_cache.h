// A short list of cached things, the most recently used first.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

namespace pawl::graph {

template <typename T>
class LruCache {
 public:
  static constexpr std::size_t kLimit = 32;

  // Returns the item that `matches`, or else a new one from `make`, which may push out the oldest.
  template <typename Matches, typename Make>
  const std::shared_ptr<T>& find_or_add(const Matches& matches, const Make& make) {
    auto found = std::find_if(items_.begin(), items_.end(), [&](const auto& item) { return matches(*item); });
    if (found == items_.end()) {
      std::shared_ptr<T> added = make();
      if (items_.size() == kLimit) items_.pop_back();
      found = items_.insert(items_.end(), std::move(added));
    }
    std::rotate(items_.begin(), found, found + 1);
    return items_.front();
  }

  [[nodiscard]] const std::vector<std::shared_ptr<T>>& items() const { return items_; }

 private:
  std::vector<std::shared_ptr<T>> items_;
};

}  // namespace pawl::graph
