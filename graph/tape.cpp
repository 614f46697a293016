#include "graph/tape.h"

#include <atomic>
#include <functional>

#include "graph/ops.h"
#include "graph/pointwise_kernel.h"

namespace pawl::graph {
namespace {

void add_in_place(Tensor& total, const Tensor& term) {
  const KernelRequest request{total.dtype(), {{total.layout()}, {term.layout()}}, total.shape()};
  const Operand operands[] = {{total.data()}, {term.data()}};
  run_once(*pointwise_kernel(pointwise_loop<std::plus<float>>, request), operands, total.mutable_data());
}

}  // namespace

TapeNode::TapeNode(std::span<const Tensor> inputs, std::size_t output_count) : output_count_(output_count) {
  static std::atomic<std::uint64_t> next_sequence{0};
  sequence_ = next_sequence++;
  edges_.reserve(inputs.size());
  for (const Tensor& input : inputs)
    edges_.push_back(input.requires_grad() ? input.state().edge : TapeEdge{});
}

// The nodes are freed in a loop, because a long tape would overflow the stack if each destroyed the next.
TapeNode::~TapeNode() {
  while (!edges_.empty()) {
    const std::shared_ptr<TapeNode> node = std::move(edges_.back().node);
    edges_.pop_back();
    if (node.use_count() != 1) continue;
    for (TapeEdge& edge : node->edges_) edges_.push_back(std::move(edge));
    node->edges_.clear();
  }
}

Tensors TapeLeaf::backward(Tensors grads) {
  if (grad.defined() && grad.is_sole_owner()) {
    add_in_place(grad, grads.front());
    return {};
  }
  accumulate(grad, std::move(grads.front()));
  // The user may change a grad() in place, which must not change any other tensor.
  if (!grad.is_sole_owner() || !grad.layout().is_row_major()) grad = clone(grad);
  return {};
}

void SavedTensors::add(std::string_view operation, Tensor tensor) {
  if (tensor.storage()->from_inference_mode) {
    throw Error(operation,
                "a tensor made in inference mode cannot be saved for backward; clone() it outside that mode");
  }
  version_sum_ += tensor.storage()->version;
  tensors_.push_back(std::move(tensor));
}

const Tensors& SavedTensors::get(std::string_view operation) const {
  std::uint64_t version_sum = 0;
  for (const Tensor& tensor : tensors_) version_sum += tensor.storage()->version;
  if (version_sum != version_sum_) {
    throw Error(operation,
                "a tensor that its gradient needs was changed in place; run the forward pass again");
  }
  return tensors_;
}

void attach(const Tensor& tensor, std::shared_ptr<TapeNode> node, std::size_t output) {
  tensor.state().requires_grad = true;
  tensor.state().edge = {std::move(node), output};
}

Tensor input_gradient(const Op& op, const Backward& backward, std::size_t input) {
  return sum_to(op.gradient(backward, input), backward.input_shape);
}

void accumulate(Tensor& total, Tensor term) { total = total.defined() ? total + term : std::move(term); }

}  // namespace pawl::graph
