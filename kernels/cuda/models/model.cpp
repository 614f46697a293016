#include "kernels/cuda/models/model.h"

#include <algorithm>
#include <utility>

#include "kernels/cuda/models/norm.h"
#include "kernels/cuda/models/steps.h"
#include "kernels/models/data.h"

namespace pawl::kernels::cuda {

HostBytes seeded_input(const Network& network, DType dtype) {
  const std::size_t count = network.rows() * network.inputs();
  HostBytes values(count * size_of(dtype));
  fill_normal(dtype, values.data(), count, kInputSeed);
  return values;
}

HostBytes seeded_weight(const Step& layer, DType dtype) {
  HostBytes values(layer.outputs * layer.inputs * size_of(dtype));
  fill_weight(dtype, values.data(), layer.layer, layer.outputs, layer.inputs);
  return values;
}

std::vector<float> to_floats(DType dtype, const HostBytes& values) {
  std::vector<float> floats(values.size() / size_of(dtype));
  to_float(dtype, values.data(), floats.data(), floats.size());
  return floats;
}

HostBytes from_floats(DType dtype, const std::vector<float>& values) {
  HostBytes bytes(values.size() * size_of(dtype));
  from_float(dtype, values.data(), bytes.data(), values.size());
  return bytes;
}

Model::Model(cudaStream_t stream, Network network, const ModelOptions& options)
    : network_(std::move(network)), engine_(stream, options.dtype) {
  const DType seeded = options.seeded_as.value_or(dtype());
  for (const Step& step : network_.layers()) {
    HostBytes weights = seeded_weight(step, seeded);
    if (seeded != dtype()) weights = from_floats(dtype(), to_floats(seeded, weights));
    layers_.push_back(options.layers(engine_, {network_.rows(), step.inputs, step.outputs}, weights));
  }
  const std::size_t inputs = network_.rows() * network_.inputs();
  std::vector<Lease> values{lease(inputs)};
  input_ = {values.front()->data(), inputs};
  write(input_, to_floats(seeded, seeded_input(network_, seeded)));
  plan_forward(values, options.passes != Passes::inference);
  output_ = {values.back()->data(), network_.rows() * network_.outputs()};
  if (options.passes == Passes::both) plan_backward(values);
}

void Model::forward() {
  for (const Work& work : forward_) work();
}

void Model::backward() {
  for (const Work& work : backward_) work();
}

void Model::autotune() {
  engine_.tuning = true;
  forward();
  backward();
  engine_.tuning = false;
}

void Model::spoil_results() {
  for (const DeviceMatrix& result : gradients_.empty() ? std::vector{output_} : gradients_)
    fill_bytes(result.data, 0xFF, result.count * size_of(dtype()), stream());
}

std::size_t Model::weight_bytes() const {
  std::size_t bytes = 0;
  for (const auto& layer : layers_) bytes += layer->weight_bytes();
  return bytes;
}

std::vector<float> Model::read(const DeviceMatrix& matrix) const {
  HostBytes bytes(matrix.count * size_of(dtype()));
  download(bytes.data(), matrix.data, bytes.size(), stream());
  return to_floats(dtype(), bytes);
}

void Model::write(const DeviceMatrix& matrix, const std::vector<float>& values) {
  if (values.size() != matrix.count) throw std::invalid_argument("the values do not fill the matrix");
  const HostBytes bytes = from_floats(dtype(), values);
  upload(matrix.data, bytes.data(), bytes.size(), stream());
}

// The smallest free buffer that is large enough, or a new one.
Model::Lease Model::lease(std::size_t count) {
  const std::size_t bytes = count * size_of(dtype());
  const Lease* best = nullptr;
  for (const Lease& buffer : buffers_) {
    if (buffer.use_count() > 1 || buffer->size() < bytes) continue;
    if (best == nullptr || buffer->size() < (*best)->size()) best = &buffer;
  }
  return best != nullptr ? *best : buffers_.emplace_back(std::make_shared<DeviceBuffer>(bytes));
}

void Model::plan_forward(std::vector<Lease>& values, bool keeps_values) {
  const std::vector<Step>& steps = network_.steps;
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    values.push_back(lease(network_.rows() * step->outputs));
    forward_.push_back(
        forward_of(*step, values[step->input]->data(), values[step->other]->data(), values.back()->data()));
    for (const std::size_t used : {step->input, step->other}) {
      const auto reads = [used](const Step& later) { return later.input == used || later.other == used; };
      if (!keeps_values && used != 0 && std::none_of(step + 1, steps.end(), reads)) values[used].reset();
    }
  }
}

void Model::plan_backward(const std::vector<Lease>& values) {
  std::vector<Lease> held{lease(output_.count)};
  grad_output_ = {held.front()->data(), output_.count};
  fill_bytes(grad_output_.data, 0, held.front()->size(), stream());
  gradients_.resize(1);
  for (const Step& step : network_.layers()) {
    const std::size_t count = step.outputs * step.inputs;
    gradients_.push_back({held.emplace_back(lease(count))->data(), count});
  }

  std::vector<Lease> grads(values.size());
  grads.back() = held.front();
  for (std::size_t index = network_.steps.size(); index-- > 0;) {
    const Step& step = network_.steps[index];
    const std::size_t count = network_.rows() * step.inputs;
    const auto contribute = [&](std::size_t value, Lease part) {
      if (grads[value]) {
        const Lease sum = lease(count);
        backward_.emplace_back([this, count, a = grads[value]->data(), b = part->data(), out = sum->data()] {
          add_elements(dtype(), count, a, b, out, stream());
        });
        part = sum;
      }
      grads[value] = std::move(part);
    };
    const Lease dy = std::move(grads[index + 1]);
    if (step.operation == Operation::add) {
      for (const std::size_t value : {step.input, step.other}) contribute(value, dy);
      continue;
    }
    if (step.operation == Operation::multiply) {
      for (const auto& [value, factor] :
           {std::pair(step.input, step.other), std::pair(step.other, step.input)}) {
        const Lease part = lease(count);
        backward_.emplace_back([this, count, a = dy->data(), b = values[factor]->data(), out = part->data()] {
          multiply_elements(dtype(), count, a, b, out, stream());
        });
        contribute(value, part);
      }
      continue;
    }
    const Lease dx = lease(count);
    backward_.push_back(backward_of(step, values[step.input]->data(), dy->data(), dx->data()));
    contribute(step.input, dx);
  }
  gradients_.front() = {grads.front()->data(), input_.count};
}

Model::Work Model::forward_of(const Step& step, const void* x, const void* other, void* y) {
  const std::size_t count = network_.rows() * step.outputs;
  switch (step.operation) {
    case Operation::linear:
      return [=, &linear = layer(step.layer)] { linear.forward(x, y); };
    case Operation::activation:
      return [=, this] { activation_forward(step.activation, dtype(), count, x, y, stream()); };
    case Operation::attention:
      return [=, this] { attention_forward({dtype(), network_.items, step.outputs}, x, y, stream()); };
    case Operation::add:
      return [=, this] { add_elements(dtype(), count, x, other, y, stream()); };
    case Operation::multiply:
      return [=, this] { multiply_elements(dtype(), count, x, other, y, stream()); };
    default:
      return plan_norm(stream(), dtype(), step, network_.rows(), x, nullptr, y);
  }
}

Model::Work Model::backward_of(const Step& step, const void* x, const void* dy, void* dx) {
  const std::size_t count = network_.rows() * step.outputs;
  switch (step.operation) {
    case Operation::linear:
      return [=, &linear = dynamic_cast<TrainedLinear&>(layer(step.layer)),
              dweight = gradients_[1 + step.layer].data] { linear.backward(dy, dx, dweight); };
    case Operation::activation:
      return [=, this] { activation_backward(step.activation, dtype(), count, x, dy, dx, stream()); };
    case Operation::attention:
      return [=, this] { attention_backward({dtype(), network_.items, step.outputs}, x, dy, dx, stream()); };
    default:
      return plan_norm(stream(), dtype(), step, network_.rows(), x, dy, dx);
  }
}

}  // namespace pawl::kernels::cuda
