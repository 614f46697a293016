// The kernels between a model's linear layers. Each computes in fp32, and takes dense row-major memory that
// is aligned to 16 bytes. No output may overlap an input.
#pragma once

#include "kernels/cuda/device.h"
#include "kernels/dtype.h"
#include "kernels/models/network.h"

namespace pawl::kernels::cuda {

void activation_forward(Activation activation, DType dtype, std::size_t count, const void* x, void* y,
                        cudaStream_t stream);
void activation_backward(Activation activation, DType dtype, std::size_t count, const void* x, const void* dy,
                         void* dx, cudaStream_t stream);
void add_elements(DType dtype, std::size_t count, const void* a, const void* b, void* sum,
                  cudaStream_t stream);
void multiply_elements(DType dtype, std::size_t count, const void* a, const void* b, void* product,
                       cudaStream_t stream);

// Self-attention with no mask, within items of kAttentionTokens rows.
struct AttentionProblem {
  DType dtype = DType::bf16;
  std::size_t items = 0;
  std::size_t width = 0;  // Of all kAttentionHeads heads. A row of `qkv` has three times as many.
};

void attention_forward(const AttentionProblem& problem, const void* qkv, void* y, cudaStream_t stream);
void attention_backward(const AttentionProblem& problem, const void* qkv, const void* dy, void* dqkv,
                        cudaStream_t stream);

}  // namespace pawl::kernels::cuda
