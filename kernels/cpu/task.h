// What a back end is given: some rows, to compute on one thread.
#pragma once

#include <hwy/cache_control.h>

#include "kernels/problem.h"

namespace pawl::kernels {

struct Task {
  Problem problem;
  Operands operands;
  std::size_t output_columns = 0;
  std::size_t first_row = 0;
  std::size_t end_row = 0;
  // One float for each column, private to the thread. A kernel with a weight gradient adds each
  // row's terms to it.
  float* scratch = nullptr;
  bool streaming = false;
  bool prefetch = false;
};

// One row of a task, with elements of type T.
template <typename T>
struct Row {
  Row(const Task& task, std::size_t index)
      : columns(task.problem.columns),
        epsilon(task.problem.epsilon),
        x(static_cast<const T*>(task.operands.x) + index * columns),
        dy(task.operands.dy == nullptr ? x : static_cast<const T*>(task.operands.dy) + index * columns),
        weight(task.operands.weight),
        target(task.operands.targets == nullptr ? kIgnoreIndex : task.operands.targets[index]),
        dloss(task.operands.dloss == nullptr || target == kIgnoreIndex ? 0 : task.operands.dloss[index]),
        out(static_cast<T*>(task.operands.out) + index * task.output_columns),
        scratch(task.scratch),
        streaming(task.streaming),
        ahead(task.prefetch ? 3072 / sizeof(T) : 0),
        next_row(task.prefetch ? columns + 2 * ahead : 0) {}

  [[nodiscard]] double mean(double sum) const { return sum / static_cast<double>(columns); }

  std::size_t columns;
  double epsilon;
  const T* x;
  const T* dy;
  const float* weight;
  std::int64_t target;
  float dloss;  // Zero in an ignored row.
  T* out;
  float* scratch;
  bool streaming;
  // How many elements ahead to prefetch, or 0. The second is for a pass that finds its row in the cache. It
  // is more than a row, as addresses that share their offset in a page compete for the same lines.
  std::size_t ahead;
  std::size_t next_row;
};

// Calls `function` with a Row of the task's dtype for each of its rows.
template <typename Function>
void for_each_row(const Task& task, Function function) {
  with_type(task.problem.dtype, [&](auto type) {
    for (std::size_t index = task.first_row; index < task.end_row; ++index) {
      function(Row<decltype(type)>(task, index));
    }
  });
  if (task.streaming) hwy::FlushStream();
}

// For scalar code: stores a result in any dtype.
template <typename T>
void set(T& element, double value) {
  element = from_float<T>(static_cast<float>(value));
}

}  // namespace pawl::kernels
