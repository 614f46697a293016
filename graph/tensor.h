// A handle to an array of numbers. Copies of a handle share the numbers and the gradient.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/shape.h"
#include "kernels/buffer.h"
#include "kernels/dtype.h"

namespace pawl::graph {

using kernels::DType;

// Allocates a buffer, and counts it in Counters::allocations.
kernels::Buffer allocate(std::size_t bytes);

// The memory behind a tensor and its views.
struct Storage {
  // The buffer is taken from `spare` if that one fits, and goes back there when the storage is destroyed.
  explicit Storage(std::size_t bytes, const std::shared_ptr<kernels::Buffer>& spare = nullptr);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  kernels::Buffer buffer;
  std::weak_ptr<kernels::Buffer> return_to;
  std::uint64_t version = 0;  // Rises with each change in place.
  bool from_inference_mode;
};

class TapeNode;

// Where a tensor's gradient goes: to one output of a node of the tape.
struct TapeEdge {
  std::shared_ptr<TapeNode> node;
  std::size_t output = 0;
};

// What a handle refers to. Only the runtime itself uses it.
struct TensorState {
  std::shared_ptr<Storage> storage;  // Null for a placeholder, which stands for a value in a trace.
  Layout layout;
  DType dtype = DType::fp32;
  bool requires_grad = false;
  TapeEdge edge;
  std::uint64_t trace = 0;  // A placeholder's trace, and its value there.
  std::size_t value = 0;
};

// A tensor, and everything computed from it, belongs to one thread at a time.
class Tensor {
 public:
  Tensor() = default;  // Undefined.
  explicit Tensor(TensorState state) : state_(std::make_shared<TensorState>(std::move(state))) {}

  static Tensor from_values(const Shape& shape, const std::vector<float>& values, DType dtype = DType::fp32);
  static Tensor full(const Shape& shape, float value, DType dtype = DType::fp32);
  static Tensor normal(const Shape& shape, std::uint64_t seed, DType dtype = DType::fp32);
  static Tensor uninitialised(const Shape& shape, DType dtype);

  [[nodiscard]] bool defined() const { return state_ != nullptr; }
  // While a function is traced, a dynamic batch size reads as kBatch; size() throws instead.
  [[nodiscard]] const Shape& shape() const { return state().layout.shape; }
  [[nodiscard]] std::int64_t size(int dimension) const;
  [[nodiscard]] std::size_t rank() const { return shape().size(); }
  [[nodiscard]] const Layout& layout() const { return state().layout; }
  [[nodiscard]] DType dtype() const { return state().dtype; }

  // These methods throw while a function is traced, since a replay would not repeat what they do.
  [[nodiscard]] const std::byte* data() const;
  [[nodiscard]] std::byte* mutable_data();          // Each call counts as one change to the numbers.
  [[nodiscard]] std::vector<float> values() const;  // In row-major order.
  [[nodiscard]] float item() const;
  void assign(const std::vector<float>& values);  // In place, for a row-major tensor.

  [[nodiscard]] bool requires_grad() const { return state().requires_grad; }
  // The tensor must not be the result of a recorded op.
  Tensor& set_requires_grad(bool wanted = true);
  // Returns what backward() has accumulated. The result of a recorded op has an undefined gradient, as has
  // any tensor before backward().
  [[nodiscard]] Tensor grad() const;
  void clear_grad();

  // Returns a handle to the same numbers, with no gradient. In a traced function, use detach() of ops.h.
  [[nodiscard]] Tensor alias() const;
  [[nodiscard]] bool is(const Tensor& other) const { return state_ == other.state_; }
  // Whether no other handle or view can see these numbers.
  [[nodiscard]] bool is_sole_owner() const;

  // Throws if the tensor is undefined.
  [[nodiscard]] TensorState& state() const {
    if (!state_) throw_undefined();
    return *state_;
  }
  // Throws for a placeholder.
  [[nodiscard]] const std::shared_ptr<Storage>& storage() const;

 private:
  [[noreturn]] static void throw_undefined();

  std::shared_ptr<TensorState> state_;
};

using Tensors = std::vector<Tensor>;

}  // namespace pawl::graph
