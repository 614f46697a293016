// Turns a function of tensors into one that replays a trace of it, forward and backward.
//
//   const Tensor weight = Tensor::normal({64, 64}, 1);
//   Function layer = compile([=](const Tensors& x) { return Tensors{relu(mm(x[0], weight) + 1)}; });
//   const Tensor y = layer({Tensor::normal({8, 64}, 2)})[0];
//
// The function's C++ runs only while it is traced. Tensors that it captures are read afresh on each
// call; anything else that it captures is fixed.
#pragma once

#include <functional>

#include "graph/autotune.h"
#include "graph/tensor.h"

namespace pawl::graph {

using Function = std::function<Tensors(const Tensors&)>;

struct CompileOptions {
  bool autotune = false;
  // The arguments whose first dimension is the batch. Its size can then change with no new trace.
  std::vector<std::size_t> dynamic_batch;
};

// Traces again when an argument's shape, dtype or requires_grad(), or the grad mode, is new. Copies
// share their traces and buffers, so only one thread at a time may call them or use their results.
class TracedFunction {
 public:
  Tensors operator()(const Tensors& arguments) const;

  // Returns what autotuning has measured so far.
  [[nodiscard]] std::vector<Tuning> tunings() const;

 private:
  struct State;
  explicit TracedFunction(std::shared_ptr<State> state) : state_(std::move(state)) {}
  friend TracedFunction jit(Function function);
  friend TracedFunction compile(Function function, CompileOptions options);

  std::shared_ptr<State> state_;
};

// Replays the ops one by one.
TracedFunction jit(Function function);

// Replays as jit() does, and also fuses element-wise chains, plans and reuses buffers, and packs captured
// weights.
TracedFunction compile(Function function, CompileOptions options = {});

}  // namespace pawl::graph
