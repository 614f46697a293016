// A hash map that looks cases up among many thousands.
#pragma once

#include <functional>
#include <memory_resource>
#include <string>
#include <unordered_map>

#include "core/results/run.h"

namespace pawl {

struct CaseHash {
  std::size_t operator()(const CaseId& id) const {
    const std::hash<std::string> hash_of;
    std::size_t hash = hash_of(id.name) + id.version;
    for (const auto& [key, value] : id.params) hash = (hash * 31 + hash_of(key)) * 31 + hash_of(value);
    return hash;
  }
};

// The keys are references, so the ids must stay where they are. Entries have an arena, because freeing them
// one by one, in the order of their hashes, would scatter all later allocations.
template <typename Value>
class CaseMap {
 public:
  explicit CaseMap(std::size_t expected = 0) : entries_(expected, &arena_) {}

  // Returns the case's value, and whether that value is new. A new one is made of `arguments`.
  template <typename... Arguments>
  std::pair<Value&, bool> add(const CaseId& id, Arguments&&... arguments) {
    const auto [entry, is_new] = entries_.try_emplace(id, std::forward<Arguments>(arguments)...);
    return {entry->second, is_new};
  }
  Value& operator[](const CaseId& id) { return add(id).first; }

  [[nodiscard]] const Value* find(const CaseId& id) const {
    const auto entry = entries_.find(id);
    return entry == entries_.end() ? nullptr : &entry->second;
  }

 private:
  std::pmr::monotonic_buffer_resource arena_;
  std::pmr::unordered_map<std::reference_wrapper<const CaseId>, Value, CaseHash, std::equal_to<CaseId>>
      entries_;
};

}  // namespace pawl
