#include "graph/models/model.h"

#include <fmt/format.h>

#include <algorithm>

#include "graph/autograd.h"
#include "graph/models/network_model.h"
#include "graph/ops.h"
#include "graph/ops/product_kernel.h"
#include "graph/trace.h"
#include "kernels/models/data.h"

namespace pawl::graph {

// NOLINTBEGIN(readability-redundant-declaration): two names may share a function.
#define PAWL_MODEL(name, tokens, function) \
  Layer function(const ModelSizes& sizes, const NewLinear& new_linear);
#include "graph/models/models.def"
#undef PAWL_MODEL
// NOLINTEND(readability-redundant-declaration)

namespace {

std::vector<Model> list_models() {
  std::vector<Model> models;
  for (const kernels::NetworkDefinition& definition : kernels::network_definitions())
    models.push_back(network_model(definition));
#define PAWL_MODEL(name, tokens, function) models.push_back({name, tokens, function});
#include "graph/models/models.def"
#undef PAWL_MODEL
  return models;
}

Shape input_shape(const Model& model, const ModelSizes& sizes) {
  return model.tokens == 0 ? Shape{sizes.m, sizes.k} : Shape{sizes.m, model.tokens, sizes.k};
}

Layer for_any_rank(Layer of_matrices) {
  return [layer = std::move(of_matrices)](const Tensor& x) {
    if (x.rank() == 2) return layer(x);
    const Tensor y = layer(reshape(x, {element_count(x.shape()) / x.size(-1), x.size(-1)}));
    Shape shape = x.shape();
    shape.back() = y.size(-1);
    return reshape(y, shape);
  };
}

}  // namespace

std::span<const Model> all_models() {
  static const std::vector<Model> kModels = list_models();
  return kModels;
}

const Model& find_model(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Model& model : all_models()) {
    if (model.name == name) return model;
    names.push_back(model.name);
  }
  throw Error("model", fmt::format("there is no '{}'; the native ones are {}", name, fmt::join(names, ", ")));
}

Layer build_model(const Model& model, const ModelSizes& sizes, const LinearFactory& factory) {
  std::size_t index = 0;
  return model.build(sizes, [&](std::int64_t inputs, std::int64_t outputs) {
    return for_any_rank(factory({index++, inputs, outputs}));
  });
}

Tensor seeded_input(const Model& model, const ModelSizes& sizes, DType dtype) {
  return Tensor::normal(input_shape(model, sizes), kernels::kInputSeed, dtype);
}

Tensor seeded_weight(const LinearSpec& spec, DType dtype) {
  Tensor weight = Tensor::uninitialised({spec.outputs, spec.inputs}, dtype);
  kernels::fill_weight(dtype, weight.mutable_data(), spec.index, spec.outputs, spec.inputs);
  return weight;
}

ModelCost model_cost(const Model& model, const ModelSizes& sizes) {
  // The input and N are checked first, so that a model's own multiples of them cannot overflow.
  check_shape(model.name, input_shape(model, sizes));
  check_shape(model.name, {sizes.n});
  ModelCost cost;
  // The weights become arguments of a trace, which have no numbers.
  Tensors weights;
  const Layer forward = build_model(model, sizes, [&](const LinearSpec& spec) -> Layer {
    check_shape(model.name, {spec.outputs, spec.inputs});
    cost.layers.push_back(spec);
    const auto elements = static_cast<double>(spec.outputs * spec.inputs);
    cost.weights += elements;
    cost.largest_weight = std::max(cost.largest_weight, elements);
    return [&weights, spec](const Tensor& x) { return linear(x, weights.at(spec.index)); };
  });

  const GradModeScope unrecorded(GradMode::no_grad);
  Tracer tracer;
  const Tensor input = tracer.argument(input_shape(model, sizes), DType::fp32);
  for (const LinearSpec& spec : cost.layers)
    weights.push_back(tracer.argument({spec.outputs, spec.inputs}, DType::fp32));
  const std::vector<Value> values = tracer.finish({forward(input)}).forward.values;

  cost.activations = static_cast<double>(element_count(input.shape()));
  for (const Value& value : values) {
    if (value.op == nullptr || value.op->view != nullptr) continue;
    const auto elements = static_cast<double>(element_count(value.shape));
    cost.activations += elements;
    if (value.op->kernel == product_kernel)
      cost.flops += 2 * elements * static_cast<double>(values[value.inputs.front()].shape.back());
  }
  return cost;
}

}  // namespace pawl::graph
