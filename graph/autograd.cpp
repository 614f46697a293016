#include "graph/autograd.h"

#include <fmt/core.h>

#include <functional>
#include <map>

#include "graph/tape.h"
#include "graph/trace.h"
#include "kernels/observer.h"

namespace pawl::graph {
namespace {

thread_local GradMode current_mode = GradMode::enabled;

Tensor checked_seed(const Tensor& output, const Tensor& seed) {
  if (Tracer::active() != nullptr) throw Error("backward", "call it outside the traced function");
  if (!output.requires_grad()) {
    throw Error("backward", "the output depends on no tensor that requires a gradient, or was not recorded");
  }
  if (!seed.defined()) {
    if (element_count(output.shape()) == 1) return Tensor::full(output.shape(), 1, output.dtype());
    throw Error("backward", fmt::format("the output is {}; sum() it, or pass a seed of that shape",
                                        to_string(output.shape())));
  }
  if (seed.shape() != output.shape() || seed.dtype() != output.dtype()) {
    throw Error("backward",
                fmt::format("the seed is {} {}, but must be {} {} as the output is", name(seed.dtype()),
                            to_string(seed.shape()), name(output.dtype()), to_string(output.shape())));
  }
  return seed.requires_grad() ? seed.alias() : seed;
}

// Calls `visit(node, grads)` for each node once its gradients are complete, and goes on through the
// node if that returns true.
template <typename Visit>
void walk_tape(const Tensor& output, const Tensor& seed, const Visit& visit) {
  struct Pending {
    TapeNode* node = nullptr;
    Tensors grads;
  };
  // Nodes are ordered by sequence, never by address, so that sums and instruction counts repeat exactly.
  std::map<std::uint64_t, Pending, std::greater<>> pending;
  const auto send = [&](const TapeEdge& edge, Tensor grad) {
    Pending& entry = pending[edge.node->sequence()];
    entry.node = edge.node.get();
    entry.grads.resize(edge.node->output_count());
    accumulate(entry.grads[edge.output], std::move(grad));
  };

  const kernels::Stage stage("backward");
  const GradModeScope unrecorded(GradMode::no_grad);
  send(output.state().edge, checked_seed(output, seed));
  while (!pending.empty()) {
    Pending next = std::move(pending.begin()->second);
    pending.erase(pending.begin());
    if (!visit(*next.node, next.grads)) continue;
    Tensors grads = next.node->backward(std::move(next.grads));
    for (std::size_t i = 0; i < grads.size(); ++i) {
      if (grads[i].defined()) send(next.node->edges()[i], std::move(grads[i]));
    }
  }
}

}  // namespace

GradMode grad_mode() { return current_mode; }

GradModeScope::GradModeScope(GradMode mode) : previous_(std::exchange(current_mode, mode)) {}
GradModeScope::~GradModeScope() { current_mode = previous_; }

void backward(const Tensor& output, const Tensor& seed) {
  walk_tape(output, seed, [](const TapeNode&, const Tensors&) { return true; });
}

Tensors gradients(const Tensor& output, const Tensors& inputs, const Tensor& seed) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].requires_grad()) continue;
    throw Error("gradients", fmt::format("input {} needs set_requires_grad() before the forward pass", i));
  }
  Tensors results(inputs.size());
  walk_tape(output, seed, [&](const TapeNode& node, const Tensors& grads) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const TapeEdge& edge = inputs[i].state().edge;
      if (edge.node.get() == &node) results[i] = grads[edge.output];
    }
    return !node.is_leaf();
  });
  return results;
}

}  // namespace pawl::graph
