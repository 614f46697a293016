#include "graph/shape.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace pawl::graph {

bool Layout::is_row_major() const {
  std::int64_t expected = 1;
  for (std::size_t i = shape.size(); i-- > 0;) {
    if (shape[i] != 1 && strides[i] != expected) return false;
    expected *= shape[i];
  }
  return true;
}

std::int64_t Layout::extent() const {
  std::int64_t last = 0;
  for (std::size_t i = 0; i < shape.size(); ++i) last += (shape[i] - 1) * strides[i];
  return last + 1;
}

Layout row_major(const Shape& shape) {
  Layout layout{shape, Shape(shape.size())};
  std::exclusive_scan(shape.rbegin(), shape.rend(), layout.strides.rbegin(), std::int64_t{1},
                      std::multiplies<>());
  return layout;
}

std::int64_t element_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies<>());
}

Shape broadcast(std::string_view operation, const Shape& left, const Shape& right) {
  const bool left_is_longer = left.size() >= right.size();
  Shape common = left_is_longer ? left : right;
  const Shape& shorter = left_is_longer ? right : left;
  auto size = common.rbegin();
  for (auto other = shorter.rbegin(); other != shorter.rend(); ++other, ++size) {
    if (*size == 1) *size = *other;
    if (*other != 1 && *other != *size) {
      throw Error(operation, fmt::format("{} and {} do not broadcast; from the last dimension back, sizes "
                                         "must be equal or 1",
                                         to_string(left), to_string(right)));
    }
  }
  return common;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](std::int64_t size, std::int64_t target) { return size == 1 || size == target; });
}

Layout broadcast_to(const Layout& layout, const Shape& shape) {
  Layout repeated{shape, Shape(shape.size(), 0)};
  const std::size_t added = shape.size() - layout.shape.size();
  for (std::size_t i = 0; i < layout.shape.size(); ++i) {
    if (layout.shape[i] != 1) repeated.strides[added + i] = layout.strides[i];
  }
  return repeated;
}

std::size_t dimension_index(std::string_view operation, int dimension, std::size_t rank) {
  const int count = static_cast<int>(rank);
  if (dimension < -count || dimension >= count) {
    throw Error(operation, fmt::format("there is no dimension {} among {}", dimension, rank));
  }
  return dimension < 0 ? dimension + count : dimension;
}

void check_shape(std::string_view operation, const Shape& shape) {
  if (shape.size() > kMaxRank) {
    throw Error(operation, fmt::format("{} has more than {} dimensions", to_string(shape), kMaxRank));
  }
  // The limit is far beyond any memory, and low enough that byte counts cannot overflow.
  std::int64_t room = std::int64_t{1} << 56;
  for (const std::int64_t size : shape) {
    if (size < 1) throw Error(operation, fmt::format("every size must be positive, but one is {}", size));
    room /= size;
  }
  if (room == 0) throw Error(operation, fmt::format("{} has too many elements", to_string(shape)));
}

std::string to_string(const Shape& shape) {
  std::string text;
  for (const std::int64_t size : shape) {
    if (!text.empty()) text += ", ";
    text += size == kBatch ? "batch" : std::to_string(size);
  }
  return "[" + text + "]";
}

}  // namespace pawl::graph
