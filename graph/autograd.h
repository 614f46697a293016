// Computes gradients by reversing the recorded ops. A gradient cannot itself be differentiated.
#pragma once

#include "graph/tensor.h"

namespace pawl::graph {

// Ops are recorded only while `enabled`. Tensors made in `inference` mode can never be saved for a
// backward pass.
enum class GradMode { enabled, no_grad, inference };

GradMode grad_mode();

// Sets this thread's mode until the end of the scope.
class GradModeScope {
 public:
  explicit GradModeScope(GradMode mode);
  GradModeScope(const GradModeScope&) = delete;
  GradModeScope& operator=(const GradModeScope&) = delete;
  ~GradModeScope();

 private:
  GradMode previous_;
};

// Adds to the grad() of each tensor that `output` depends on and that requires one. `seed` is the
// gradient of `output`, and may be left out if that has one element. The tape lasts as long as
// `output` does, so this can be repeated.
void backward(const Tensor& output, const Tensor& seed = {});

// Returns the gradients of `inputs` instead of accumulating them. A gradient is undefined where `output`
// does not depend on that input. The gradients may be views of each other, or of `seed`.
Tensors gradients(const Tensor& output, const Tensors& inputs, const Tensor& seed = {});

}  // namespace pawl::graph
