// Sizes and strides, and the rules that combine them.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace pawl::graph {

// The runtime was misused. The message starts with the operation's name.
class Error : public std::invalid_argument {
 public:
  Error(std::string_view operation, std::string_view problem)
      : std::invalid_argument(std::string(operation) + ": " + std::string(problem)) {}
};

using Shape = std::vector<std::int64_t>;

constexpr std::size_t kMaxRank = 8;

// Stands for the dynamic batch size while a function is traced. It equals no other size.
constexpr std::int64_t kBatch = -1;

// Where a tensor's elements are. Strides count elements, and 0 repeats one along a dimension.
struct Layout {
  Shape shape;
  Shape strides;

  bool operator==(const Layout&) const = default;
  [[nodiscard]] bool is_row_major() const;
  // The number of elements from the first to the last in memory, inclusive.
  [[nodiscard]] std::int64_t extent() const;
};

Layout row_major(const Shape& shape);
std::int64_t element_count(const Shape& shape);

// Returns the common shape under NumPy's rules.
Shape broadcast(std::string_view operation, const Shape& left, const Shape& right);
bool broadcasts_to(const Shape& from, const Shape& to);
// Returns `layout` repeated to fill `shape`. The layout must broadcast to that shape.
Layout broadcast_to(const Layout& layout, const Shape& shape);

// Returns the index of `dimension`, which counts from the end if it is negative.
std::size_t dimension_index(std::string_view operation, int dimension, std::size_t rank);

// Throws unless `shape` can be a tensor's.
void check_shape(std::string_view operation, const Shape& shape);

// Returns text such as "[batch, 4]".
std::string to_string(const Shape& shape);

}  // namespace pawl::graph
