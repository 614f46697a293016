// Runs a kernel that sums over a row and then writes it. Each row is written during the sums of the next, so
// that memory is read and written all the time, as in a copy. Compiled once for each SIMD target.
#if defined(PAWL_KERNELS_CPU_PIPELINE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PAWL_KERNELS_CPU_PIPELINE_INL_H
#undef PAWL_KERNELS_CPU_PIPELINE_INL_H
#else
#define PAWL_KERNELS_CPU_PIPELINE_INL_H
#endif

#include "kernels/cpu/loops-inl.h"
#include "kernels/cpu/task.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {

// Writes a row a Stretch at a time, but its ragged ends at once.
template <typename T, typename Formula>
class RowWriter {
 public:
  HWY_INLINE RowWriter(const Row<T>& row, const Formula& formula, std::size_t columns)
      : row_(row), formula_(formula) {
    // Streaming needs aligned addresses, and is slow on a cache line that plain stores share.
    if (row.streaming) {
      constexpr std::size_t kLine = std::max(64 / sizeof(T), Stretch::kColumns);
      head_ = std::min(columns, -reinterpret_cast<std::uintptr_t>(row.out) % 64 / sizeof(T));
      streamed_ = (columns - head_) / kLine * kLine;
    }
    whole_ = (columns - head_) / Stretch::kColumns * Stretch::kColumns;
    if (whole_ == columns) return;
    // Plain stores must first read their line, so a later row's last one is fetched now.
    if (row.streaming) __builtin_prefetch(row.out + 3 * columns - 1, 1);
    write_parts(row, formula, 0, head_);
    write_parts(row, formula, head_ + whole_, columns);
  }

  // Keeps up with the sums of the next row, which may then overwrite the scratch as far as they have come.
  // Call it after their loads: a load waits for any earlier store to the same offset in a page.
  HWY_INLINE void follow(Part /*summed*/) const {}
  HWY_INLINE void follow(Stretch summed) const {
    if (summed.column >= whole_) return;
    const Stretch at{head_ + summed.column};
    const Bundle results = formula_(row_, at);
    if (summed.column < streamed_) {
      at.store(results, row_.out, true);
    } else {
      at.store(results, row_.out);
    }
  }

 private:
  static HWY_NOINLINE void write_parts(Row<T> row, Formula formula, std::size_t column, std::size_t end) {
    for (; column < end; column += kLanes) {
      const Part at{column, std::min(kLanes, end - column)};
      store_part<Rounding::quick>(formula(row, at), row.out + column, at.count);
    }
  }

  Row<T> row_;
  Formula formula_;
  std::size_t head_ = 0;
  std::size_t streamed_ = 0;
  std::size_t whole_ = 0;
};

template <typename T, typename Formula>
void write_rows_of(const Task& task) {
  Row<T> row(task, task.first_row);
  Formula formula{};
  for (std::size_t index = task.first_row; index < task.end_row; ++index) {
    const RowWriter previous(row, formula, index == task.first_row ? 0 : row.columns);
    row = Row<T>(task, index);
    formula.summarise(row, previous);
  }
  const RowWriter last(row, formula, row.columns);
  for (std::size_t column = 0; column < row.columns; column += Stretch::kColumns)
    last.follow(Stretch{column});
}

// A Formula holds what it needs to know of a row. summarise(row, previous) finds that out, and in one pass
// over the row calls previous.follow(at) at every position. Its call operator then gives the results at one.
template <typename Formula>
void write_rows(const Task& task) {
  if (task.first_row >= task.end_row) return;
  with_type(task.problem.dtype, [&]<typename T>(T /*type*/) { write_rows_of<T, Formula>(task); });
  if (task.streaming) hwy::FlushStream();
}

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
