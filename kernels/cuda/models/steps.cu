#include "kernels/cuda/launch.cuh"

#include "kernels/cuda/models/elements.cuh"
#include "kernels/cuda/models/steps.h"

namespace pawl::kernels::cuda {
namespace {

// out = function(a, b). Without `b`, it is given `a` twice.
template <typename Function>
__device__ __forceinline__ void map_elements(DType dtype, std::size_t count, const void* a, const void* b,
                                             void* out, Function function) {
  for (std::size_t i = thread_in_grid(); i < count / 8; i += threads_in_grid()) {
    Eight values = load_eight(dtype, a, i);
    const Eight others = b != nullptr ? load_eight(dtype, b, i) : values;
#pragma unroll
    for (int j = 0; j < 8; ++j) values.at[j] = function(values.at[j], others.at[j]);
    store_eight(dtype, out, i, values);
  }
  if (const std::size_t i = count / 8 * 8 + thread_in_grid(); i < count)
    store_one(dtype, out, i, function(load_one(dtype, a, i), load_one(dtype, b != nullptr ? b : a, i)));
}

__global__ void activation_kernel(Activation activation, DType dtype, std::size_t count, const void* x,
                                  void* y) {
  map_elements(dtype, count, x, nullptr, y, [=](float value, float) { return activate(activation, value); });
}

__global__ void activation_backward_kernel(Activation activation, DType dtype, std::size_t count,
                                           const void* x, const void* dy, void* dx) {
  map_elements(dtype, count, x, dy, dx,
               [=](float value, float grad) { return grad * slope(activation, value); });
}

__global__ void add_kernel(DType dtype, std::size_t count, const void* a, const void* b, void* sum) {
  map_elements(dtype, count, a, b, sum, [](float first, float second) { return first + second; });
}

__global__ void multiply_kernel(DType dtype, std::size_t count, const void* a, const void* b, void* product) {
  map_elements(dtype, count, a, b, product, [](float first, float second) { return first * second; });
}

// In attention, a block has one head of one item, and a thread has one pair of its tokens.
constexpr int kTokens = kAttentionTokens;
constexpr int kPairs = kTokens * kTokens;
using Square = float[kTokens][kTokens];

// The head's part of one of the matrices that lie side by side in `data`.
template <typename Data>
struct Head {
  __device__ Head(const AttentionProblem& problem, Data* matrices, int part, int parts)
      : dtype(problem.dtype),
        data(matrices),
        size(problem.width / kAttentionHeads),
        stride(problem.width * parts),
        first(std::size_t{blockIdx.x} * kTokens * stride + part * problem.width + blockIdx.y * size) {}

  __device__ std::size_t index(int token, std::size_t column) const {
    return first + token * stride + column;
  }

  DType dtype;
  Data* data;
  std::size_t size, stride, first;
};
using Source = Head<const void>;
using Target = Head<void>;

// Thread (i, j) gets the product of a's row i and b's row j.
__device__ float multiply_rows(const Source& a, const Source& b) {
  constexpr int kColumns = 64;
  constexpr int kQuads = kColumns / 4;
  __shared__ float4 tiles[2][kTokens][kQuads + 1];  // The padding spreads the rows over the banks.
  float sum = 0;
  for (std::size_t start = 0; start < a.size; start += kColumns) {
#pragma unroll
    for (int token = threadIdx.x / kColumns; token < kTokens; token += kPairs / kColumns) {
      const int offset = threadIdx.x % kColumns;
      const bool inside = start + offset < a.size;
      reinterpret_cast<float*>(tiles[0][token])[offset] =
          inside ? load_one(a.dtype, a.data, a.index(token, start + offset)) : 0;
      reinterpret_cast<float*>(tiles[1][token])[offset] =
          inside ? load_one(b.dtype, b.data, b.index(token, start + offset)) : 0;
    }
    __syncthreads();
#pragma unroll
    for (int quad = 0; quad < kQuads; ++quad) {
      const float4 u = tiles[0][threadIdx.x / kTokens][quad];
      const float4 v = tiles[1][threadIdx.x % kTokens][quad];
      sum += u.x * v.x + u.y * v.y + u.z * v.z + u.w * v.w;
    }
    __syncthreads();
  }
  return sum;
}

// target = factors · source, a column for each thread.
__device__ void mix_rows(const Square& factors, const Source& source, const Target& target) {
  for (std::size_t column = threadIdx.x; column < source.size; column += kPairs) {
    float values[kTokens];
#pragma unroll
    for (int j = 0; j < kTokens; ++j)
      values[j] = load_one(source.dtype, source.data, source.index(j, column));
#pragma unroll 2
    for (int i = 0; i < kTokens; ++i) {
      float sum = 0;
#pragma unroll
      for (int j = 0; j < kTokens; ++j) sum += factors[i][j] * values[j];
      store_one(target.dtype, target.data, target.index(i, column), sum);
    }
  }
}

__device__ float sum_over_keys(float value) {
#pragma unroll
  for (int flip = kTokens / 2; flip > 0; flip /= 2) value += __shfl_xor_sync(~0U, value, flip);
  return value;
}

__device__ float score_scale(const Source& queries) { return rsqrtf(static_cast<float>(queries.size)); }

// The softmax, over j, of query i times key j.
__device__ float attention_share(const Source& queries, const Source& keys) {
  const float score = multiply_rows(queries, keys) * score_scale(queries);
  float highest = score;
#pragma unroll
  for (int flip = kTokens / 2; flip > 0; flip /= 2)
    highest = fmaxf(highest, __shfl_xor_sync(~0U, highest, flip));
  const float weight = expf(score - highest);
  return weight / sum_over_keys(weight);
}

__global__ void __launch_bounds__(kPairs)
    attention_kernel(AttentionProblem problem, const void* qkv, void* y) {
  __shared__ Square shares;
  shares[threadIdx.x / kTokens][threadIdx.x % kTokens] =
      attention_share({problem, qkv, 0, 3}, {problem, qkv, 1, 3});
  __syncthreads();
  mix_rows(shares, {problem, qkv, 2, 3}, {problem, y, 0, 1});
}

// It computes the shares again, so the forward pass saves nothing.
__global__ void __launch_bounds__(kPairs)
    attention_backward_kernel(AttentionProblem problem, const void* qkv, const void* dy, void* dqkv) {
  __shared__ Square shares_by_key;
  __shared__ Square dscores;
  __shared__ Square dscores_by_key;
  const Source queries(problem, qkv, 0, 3);
  const Source keys(problem, qkv, 1, 3);
  const Source grads(problem, dy, 0, 1);
  const float share = attention_share(queries, keys);
  const float dshare = multiply_rows(grads, {problem, qkv, 2, 3});
  const float dscore = share * (dshare - sum_over_keys(share * dshare)) * score_scale(queries);
  const int query = threadIdx.x / kTokens;
  const int key = threadIdx.x % kTokens;
  shares_by_key[key][query] = share;
  dscores[query][key] = dscore;
  dscores_by_key[key][query] = dscore;
  __syncthreads();
  mix_rows(dscores, keys, {problem, dqkv, 0, 3});
  mix_rows(dscores_by_key, queries, {problem, dqkv, 1, 3});
  mix_rows(shares_by_key, grads, {problem, dqkv, 2, 3});
}

Geometry element_geometry(std::size_t count) { return linear_geometry(ceil_div(count, 8)); }
Geometry head_geometry(const AttentionProblem& problem) {
  return {{problem.items, kAttentionHeads}, {kPairs}};
}

}  // namespace

void activation_forward(Activation activation, DType dtype, std::size_t count, const void* x, void* y,
                        cudaStream_t stream) {
  launch(activation_kernel, element_geometry(count), stream, activation, dtype, count, x, y);
}

void activation_backward(Activation activation, DType dtype, std::size_t count, const void* x, const void* dy,
                         void* dx, cudaStream_t stream) {
  launch(activation_backward_kernel, element_geometry(count), stream, activation, dtype, count, x, dy, dx);
}

void add_elements(DType dtype, std::size_t count, const void* a, const void* b, void* sum,
                  cudaStream_t stream) {
  launch(add_kernel, element_geometry(count), stream, dtype, count, a, b, sum);
}

void multiply_elements(DType dtype, std::size_t count, const void* a, const void* b, void* product,
                       cudaStream_t stream) {
  launch(multiply_kernel, element_geometry(count), stream, dtype, count, a, b, product);
}

void attention_forward(const AttentionProblem& problem, const void* qkv, void* y, cudaStream_t stream) {
  launch(attention_kernel, head_geometry(problem), stream, problem, qkv, y);
}

void attention_backward(const AttentionProblem& problem, const void* qkv, const void* dy, void* dqkv,
                        cudaStream_t stream) {
  launch(attention_backward_kernel, head_geometry(problem), stream, problem, qkv, dy, dqkv);
}

}  // namespace pawl::kernels::cuda
