// The record that a backward pass follows.
#pragma once

#include "graph/op.h"

namespace pawl::graph {

class TapeNode {
 public:
  TapeNode(std::span<const Tensor> inputs, std::size_t output_count);
  TapeNode(const TapeNode&) = delete;
  TapeNode& operator=(const TapeNode&) = delete;
  virtual ~TapeNode();

  // Takes the outputs' gradients, of which some may be undefined. Returns one for each edge that has a node.
  virtual Tensors backward(Tensors grads) = 0;

  // A node's sequence number is greater than that of every node that it depends on.
  [[nodiscard]] std::uint64_t sequence() const { return sequence_; }
  [[nodiscard]] const std::vector<TapeEdge>& edges() const { return edges_; }
  [[nodiscard]] std::size_t output_count() const { return output_count_; }
  [[nodiscard]] bool is_leaf() const { return edges_.empty(); }

 private:
  std::uint64_t sequence_;
  std::vector<TapeEdge> edges_;
  std::size_t output_count_;
};

// Accumulates the gradient of a tensor that the user made.
struct TapeLeaf final : TapeNode {
  TapeLeaf() : TapeNode({}, 1) {}
  Tensors backward(Tensors grads) override;

  Tensor grad;
};

// Tensors that a backward pass will read, and which must not change until then.
class SavedTensors {
 public:
  // `tensor` must not be on the tape, or the node would own itself.
  void add(std::string_view operation, Tensor tensor);
  [[nodiscard]] const Tensors& get(std::string_view operation) const;

 private:
  Tensors tensors_;
  std::uint64_t version_sum_ = 0;  // Versions only rise, so any change shows in their sum.
};

// Marks `tensor` as an output of `node`.
void attach(const Tensor& tensor, std::shared_ptr<TapeNode> node, std::size_t output);

// Returns the gradient of one input of `op`, summed over the dimensions in which the input was broadcast.
Tensor input_gradient(const Op& op, const Backward& backward, std::size_t input);

// total += term, where `total` may be undefined.
void accumulate(Tensor& total, Tensor term);

}  // namespace pawl::graph
