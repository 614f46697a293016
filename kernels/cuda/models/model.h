// A Network on the GPU. Making it plans every step and allocates everything, so a pass only queues work.
//
//   Model model(stream, find_network("ln_linear_gelu", m, k, n), {dtype, inference_layers(recipe)});
//   model.forward();
//   const std::vector<float> y = model.read(model.output());
#pragma once

#include "kernels/cuda/models/linear.h"
#include "kernels/models/network.h"

namespace pawl::kernels::cuda {

// The numbers of kernels/models/data.h.
HostBytes seeded_input(const Network& network, DType dtype);
HostBytes seeded_weight(const Step& layer, DType dtype);

std::vector<float> to_floats(DType dtype, const HostBytes& values);
HostBytes from_floats(DType dtype, const std::vector<float>& values);

enum class Passes {
  inference,  // A value's memory is used again once its last reader has run.
  forward,    // Every value is kept, as a backward pass would need.
  both,       // The layers must be TrainedLinear.
};

struct ModelOptions {
  DType dtype = DType::bf16;
  LinearMaker layers;
  Passes passes = Passes::inference;
  // The input and the weights are seeded in this dtype, if it is set, and then held in `dtype`.
  std::optional<DType> seeded_as = {};
};

// A dense matrix in the model's memory.
struct DeviceMatrix {
  void* data = nullptr;
  std::size_t count = 0;
};

class Model {
 public:
  // Throws UnsupportedModel, or as LinearMaker does.
  Model(cudaStream_t stream, Network network, const ModelOptions& options);

  // They can be captured in a Graph. backward() follows forward(), as often as one likes.
  void forward();
  void backward();
  // Chooses each product's algorithm by timing. It runs the passes, so grad_output() must hold numbers.
  void autotune();
  // Fills the gradients, or the output if there are none, with NaN.
  void spoil_results();

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] DType dtype() const { return engine_.dtype(); }
  [[nodiscard]] cudaStream_t stream() const { return engine_.stream(); }
  [[nodiscard]] std::size_t weight_bytes() const;
  [[nodiscard]] Linear& layer(std::size_t index) { return *layers_.at(index); }

  // No pass changes input() or grad_output(). The first starts as the seeded one, and the second as zeros.
  [[nodiscard]] DeviceMatrix input() const { return input_; }
  [[nodiscard]] DeviceMatrix output() const { return output_; }
  [[nodiscard]] DeviceMatrix grad_output() const { return grad_output_; }
  // The input's, and then each weight's.
  [[nodiscard]] const std::vector<DeviceMatrix>& gradients() const { return gradients_; }

  // Both wait for the stream.
  [[nodiscard]] std::vector<float> read(const DeviceMatrix& matrix) const;
  void write(const DeviceMatrix& matrix, const std::vector<float>& values);

 private:
  // While the planning holds one, no other value gets its memory.
  using Lease = std::shared_ptr<DeviceBuffer>;
  using Work = std::function<void()>;

  Lease lease(std::size_t count);
  void plan_forward(std::vector<Lease>& values, bool keeps_values);
  void plan_backward(const std::vector<Lease>& values);
  Work forward_of(const Step& step, const void* x, const void* other, void* y);
  Work backward_of(const Step& step, const void* x, const void* dy, void* dx);

  Network network_;
  Engine engine_;
  std::vector<std::unique_ptr<Linear>> layers_;
  std::vector<Lease> buffers_;
  std::vector<Work> forward_, backward_;
  DeviceMatrix input_, output_, grad_output_;
  std::vector<DeviceMatrix> gradients_;
};

}  // namespace pawl::kernels::cuda
