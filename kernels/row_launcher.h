// Runs a row-wise kernel.
//
//   RowLauncher launcher(find_kernel("softmax_forward"), {DType::bf16, rows, columns});
//   launcher.run({.x = logits, .out = probabilities});
#pragma once

#include <string_view>
#include <vector>

#include "kernels/buffer.h"
#include "kernels/kernel.h"

namespace pawl::kernels {

enum class Backend { simd, naive };
// Throws std::invalid_argument for anything but "simd" or "naive".
Backend parse_backend(std::string_view text);

// Choices that change the speed of the simd back end, and not its results.
struct Variant {
  bool threaded = false;
  bool streaming = false;  // Stores bypass the cache.
  bool prefetch = false;   // Inputs are fetched ahead of their use.

  bool operator==(const Variant&) const = default;
};

struct Trial {
  Variant variant;
  double seconds = 0;  // For one call.
};

// Owns the workspace, whose size is the same for every variant, so run() allocates nothing.
// One thread at a time may use a launcher.
class RowLauncher {
 public:
  // Picks a variant from the problem's size. Throws std::invalid_argument if there are no columns.
  RowLauncher(const Kernel& kernel, const Problem& problem, Backend backend = Backend::simd);

  // Before it writes anything, throws std::invalid_argument for a missing operand and
  // std::out_of_range for a target that is neither a column nor kIgnoreIndex.
  void run(const Operands& operands);

  // Times every variant on `operands`, keeps the fastest, and returns the timings.
  std::vector<Trial> autotune(const Operands& operands);

  [[nodiscard]] std::vector<Variant> variants() const;
  [[nodiscard]] const Variant& variant() const { return variant_; }
  void use(const Variant& variant) { variant_ = variant; }

  // What a launcher made now would allocate.
  static double workspace_bytes(const Kernel& kernel, const Problem& problem, Backend backend);

 private:
  void validate(const Operands& operands) const;
  void run_share(const Operands& operands, Backend backend, std::size_t thread, std::size_t team);
  void gather_weight_gradient(float* dweight, std::size_t team);

  Kernel kernel_;
  Problem problem_;
  Backend backend_;
  std::size_t threads_;
  Variant variant_;
  std::size_t stride_;  // Elements from one thread's row of the workspace to the next one's.
  Buffer scratch_;      // float
  Buffer weight_sums_;  // double
};

}  // namespace pawl::kernels
