// The benchmark models, each a plain list of steps. graph/models/ runs them on the CPU, and
// kernels/cuda/models/ on a GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "kernels/models/activation.h"

namespace pawl::kernels {

// There is no such model, or it cannot take the sizes. The message says which, for a user.
class UnsupportedModel : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr double kModelEpsilon = 1e-5;
inline constexpr int kAttentionTokens = 16;
inline constexpr int kAttentionHeads = 8;

// Nothing but `linear` has weights. `attention` takes the queries, keys and values side by side.
enum class Operation { linear, layer_norm, rms_norm, activation, attention, add, multiply };

// Value 0 is the network's input, and value i + 1 is the result of step i. Each is a row-major matrix.
struct Step {
  Operation operation = Operation::linear;
  std::size_t input = 0;
  std::size_t inputs = 0;   // The columns of the value `input`.
  std::size_t outputs = 0;  // The columns of the result.
  std::size_t other = 0;    // The second value of `add` or `multiply`.
  std::size_t layer = 0;    // Counts the `linear` steps from 0.
  Activation activation = Activation::relu;
};

struct Network {
  std::size_t items = 0;   // The items of a batch do not depend on each other.
  std::size_t tokens = 1;  // The rows of an item.
  std::vector<Step> steps = {};

  [[nodiscard]] std::size_t rows() const { return items * tokens; }
  [[nodiscard]] std::size_t inputs() const { return steps.front().inputs; }
  [[nodiscard]] std::size_t outputs() const { return steps.back().outputs; }
  [[nodiscard]] std::vector<Step> layers() const;
  [[nodiscard]] Network with_items(std::size_t count) const { return {count, tokens, steps}; }

  // The counts are doubles, so that absurd sizes do not wrap around.
  [[nodiscard]] double flops() const;        // The operations of a forward pass's matrix products.
  [[nodiscard]] double weights() const;      // The elements of every weight.
  [[nodiscard]] double activations() const;  // The elements of every value.
};

// Each method appends a step, and returns the number of the step's result. A linear layer's seed follows
// from its place, and C++ evaluates arguments in any order, so give no call two arguments that add steps.
class NetworkBuilder {
 public:
  static constexpr std::size_t kInput = 0;

  NetworkBuilder(std::size_t items, std::size_t tokens, std::size_t inputs)
      : network_{items, tokens}, inputs_(inputs) {}

  std::size_t linear(std::size_t x, std::size_t outputs);
  std::size_t layer_norm(std::size_t x);
  std::size_t rms_norm(std::size_t x);
  std::size_t activate(Activation activation, std::size_t x);
  std::size_t attention(std::size_t qkv);
  std::size_t add(std::size_t x, std::size_t y);
  std::size_t multiply(std::size_t x, std::size_t y);

  [[nodiscard]] const Network& network() const { return network_; }

 private:
  [[nodiscard]] std::size_t width(std::size_t value) const;
  std::size_t append(const Step& step);
  std::size_t combine(Operation operation, std::size_t x, std::size_t y);

  Network network_;
  std::size_t inputs_;
};

// A model for any shape MxKxN. Its input has M items, each with `tokens` rows of K columns.
struct NetworkDefinition {
  std::string_view name;
  // Adds the steps, of which the last gives the output. Throws UnsupportedModel to refuse the sizes.
  void (*build)(NetworkBuilder& builder, std::size_t k, std::size_t n) = nullptr;
  std::size_t tokens = 1;

  [[nodiscard]] Network network(std::size_t m, std::size_t k, std::size_t n) const;
};

std::span<const NetworkDefinition> network_definitions();

// Throws UnsupportedModel, also for a size that does not fit the 32 bits that a GPU's kernels use.
Network find_network(std::string_view model, std::int64_t m, std::int64_t k, std::int64_t n);

}  // namespace pawl::kernels
