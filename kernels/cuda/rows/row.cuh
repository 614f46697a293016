// One thread's part of a row. A kernel is written as passes over it, whatever holds it.
#pragma once

#include "kernels/cuda/rows/row_threads.cuh"

namespace pawl::kernels::cuda::rows {

struct Arguments {
  Operands operands;
  std::size_t rows;
  unsigned columns;
  float inverse_columns;
  float epsilon;
  RowShare share;
  float* partial_sums;
  float* spilled_sums;
};

// Adjacent elements: a vector, or one from a row's ends.
template <int kElements>
struct Piece {
  unsigned column;
  Floats<kElements> x;
  Floats<kElements> dy;

  __device__ __forceinline__ bool has(unsigned wanted) const { return wanted - column < kElements; }
  // Indexing by a variable would move the floats to local memory.
  __device__ __forceinline__ Floats<kElements> replace(Floats<kElements> values, unsigned wanted,
                                                       float value) const {
    return each([&](int i) { return column + i == wanted ? value : values.at[i]; });
  }

  // Each takes a function of an element's index in the piece.
  template <typename Element>
  __device__ __forceinline__ Floats<kElements> each(Element element) const {
    return generate<kElements>(element);
  }
  template <typename Element>
  __device__ __forceinline__ float sum(Element element) const {
    return fold<Plus, kElements>(element);
  }
  template <typename Element>
  __device__ __forceinline__ float largest(Element element) const {
    return fold<Larger, kElements>(element);
  }
};

// The columns of a row that one block takes: single elements, then vectors, then single elements. Only a
// team's first block has the first kind, and only its last block the last.
struct Span {
  unsigned begin, vectors_begin, vectors_end, end;
};

template <typename T, bool kInRegisters>
__device__ __forceinline__ Span span_of(std::size_t row, const Arguments& given,
                                        const RowThreads<kInRegisters>& team) {
  constexpr unsigned kWidth = kPerVector<T>;
  const std::size_t start =
      reinterpret_cast<std::uintptr_t>(given.operands.x) / sizeof(T) + row * given.columns;
  const unsigned head = min(static_cast<unsigned>(0 - start) % kWidth, given.columns);
  const unsigned vectors = (given.columns - head) / kWidth;
  const unsigned first = min(team.rank() * given.share.slice, vectors);
  const unsigned vectors_begin = head + first * kWidth;
  const unsigned vectors_end = head + min(first + given.share.slice, vectors) * kWidth;
  return {team.rank() == 0 ? 0 : vectors_begin, vectors_begin, vectors_end,
          team.rank() + 1 == team.blocks() ? given.columns : vectors_end};
}

template <typename T, bool kHasDy, bool kInRegisters>
class Row {
 public:
  using Element = T;

  // Starts to load the row. Past the last row a team has no elements, but still takes part in reductions.
  __device__ __forceinline__ Row(std::size_t row, const Arguments& arguments,
                                 RowThreads<kInRegisters>& threads)
      : given(arguments),
        team(threads),
        exists_(row < given.rows),
        index_(exists_ ? row : 0),
        span_(exists_ ? span_of<T>(row, given, team) : Span{}) {
    if constexpr (kInRegisters) {
      fetch(0);
    } else {
#pragma unroll 1
      for (unsigned step = 0; step < given.share.held_steps && has(step); ++step) {
        copy_async(held(step, 0), vector_of(given.operands.x, step));
        if constexpr (kHasDy) copy_async(held(step, 1), vector_of(given.operands.dy, step));
      }
      wait_for_copies();  // A thread reads only what it copied, so it needs no barrier.
    }
  }

  __device__ __forceinline__ std::size_t index() const { return index_; }
  __device__ __forceinline__ const Span& span() const { return span_; }
  // True in one thread for each row.
  __device__ __forceinline__ bool leads() const { return exists_ && team.lane() == 0 && team.rank() == 0; }
  __device__ __forceinline__ float x(unsigned column) const {
    return load(element_of(given.operands.x, column));
  }
  __device__ __forceinline__ float mean(float sum) const { return sum * given.inverse_columns; }

  template <int kSize>
  __device__ __forceinline__ Floats<kSize> weight(const Piece<kSize>& piece) const {
    const float* from = given.operands.weight + piece.column;
    if constexpr (kSize > 1) {
      if (reinterpret_cast<std::uintptr_t>(given.operands.weight + span_.vectors_begin) % kVectorBytes == 0) {
        Floats<4> parts[kSize / 4];
#pragma unroll
        for (int i = 0; i < kSize / 4; ++i)
          parts[i] = widen<float>(__ldg(reinterpret_cast<const uint4*>(from) + i));
        return piece.each([&](int i) { return parts[i / 4].at[i % 4]; });
      }
    }
    return piece.each([&](int i) { return __ldg(from + i); });
  }

  // Calls `visit` with each of this thread's pieces.
  template <typename Visit>
  __device__ __forceinline__ void read(Visit visit) {
    const unsigned head = span_.vectors_begin - span_.begin;
#pragma unroll 1
    for (unsigned edge = team.lane(); edge < head + span_.end - span_.vectors_end; edge += team.lanes()) {
      Piece<1> piece{edge < head ? span_.begin + edge : span_.vectors_end + edge - head};
      piece.x.at[0] = x(piece.column);
      if constexpr (kHasDy) piece.dy.at[0] = load(element_of(given.operands.dy, piece.column));
      visit(piece);
    }
    if constexpr (kInRegisters) {
      visit_batch(0, visit);
    } else {
      // Passes go back and forth, so that each starts on what L2 has seen last.
      const unsigned batches = (given.share.slice - 1) / (team.lanes() * kBatch) + 1;
#pragma unroll 1
      for (unsigned i = 0; i < batches; ++i) {
        const unsigned first_step = (backwards_ ? batches - 1 - i : i) * kBatch;
        fetch(first_step);
        visit_batch(first_step, visit);
      }
      backwards_ = !backwards_;
    }
  }

  // Stores what `compute` returns for each piece.
  template <typename Compute>
  __device__ __forceinline__ void write(Compute compute) {
    T* out = static_cast<T*>(given.operands.out) + index_ * given.columns;
    read([&](const auto& piece) { store(out + piece.column, compute(piece)); });
  }

  const Arguments& given;
  RowThreads<kInRegisters>& team;

 private:
  __device__ __forceinline__ unsigned column_of(unsigned step) const {
    return span_.vectors_begin + (step * team.lanes() + team.lane()) * kPerVector<T>;
  }
  __device__ __forceinline__ bool has(unsigned step) const { return column_of(step) < span_.vectors_end; }

  __device__ __forceinline__ const T* element_of(const void* matrix, unsigned column) const {
    return static_cast<const T*>(matrix) + index_ * given.columns + column;
  }
  __device__ __forceinline__ const uint4* vector_of(const void* matrix, unsigned step) const {
    return reinterpret_cast<const uint4*>(element_of(matrix, column_of(step)));
  }
  __device__ __forceinline__ uint4* held(unsigned step, unsigned input) const {
    return dynamic_shared<uint4>() + given.share.held_offset / kVectorBytes +
           (step * (kHasDy ? 2 : 1) + input) * team.lanes() + threadIdx.x;
  }

  __device__ __forceinline__ uint4 fetch_vector(const void* matrix, unsigned step, unsigned input) const {
    // A row in registers is not read again, so it need not push the weights out of the caches.
    if (kInRegisters) return __ldcs(vector_of(matrix, step));
    return step < given.share.held_steps ? *held(step, input) : __ldg(vector_of(matrix, step));
  }

  // All of a batch's loads are in flight before the first is used.
  __device__ __forceinline__ void fetch(unsigned first_step) {
#pragma unroll
    for (unsigned i = 0; i < kBatch; ++i) {
      x_[i] = dy_[i] = {};
      if (!has(first_step + i)) continue;
      x_[i] = fetch_vector(given.operands.x, first_step + i, 0);
      if constexpr (kHasDy) dy_[i] = fetch_vector(given.operands.dy, first_step + i, 1);
    }
  }

  template <typename Visit>
  __device__ __forceinline__ void visit_batch(unsigned first_step, Visit& visit) const {
#pragma unroll
    for (unsigned i = 0; i < kBatch; ++i) {
      if (!has(first_step + i)) continue;
      Piece<kPerVector<T>> piece{column_of(first_step + i), widen<T>(x_[i])};
      if constexpr (kHasDy) piece.dy = widen<T>(dy_[i]);
      visit(piece);
    }
  }

  bool exists_;
  bool backwards_ = false;
  std::size_t index_;
  Span span_;
  uint4 x_[kBatch];
  uint4 dy_[kBatch];
};

}  // namespace pawl::kernels::cuda::rows
