// Lays buffers out in one block, so that those with separate lifetimes share memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>

#include "graph/op.h"

namespace pawl::graph {

class ArenaPlanner {
 public:
  // Returns the offset of the first gap that fits.
  std::size_t reserve(std::size_t bytes) {
    bytes = aligned(std::max<std::size_t>(bytes, 1));
    std::size_t offset = 0;
    for (const auto& [start, end] : reserved_) {
      if (offset + bytes <= start) break;
      offset = end;
    }
    reserved_[offset] = offset + bytes;
    size_ = std::max(size_, offset + bytes);
    return offset;
  }

  void release(std::size_t offset) { reserved_.erase(offset); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  std::map<std::size_t, std::size_t> reserved_;  // Maps each buffer's start to its end.
  std::size_t size_ = 0;
};

}  // namespace pawl::graph
