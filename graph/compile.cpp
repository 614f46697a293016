#include "graph/compile.h"

#include <fmt/core.h>

#include <algorithm>

#include "graph/autograd.h"
#include "graph/executable.h"
#include "graph/ops.h"
#include "graph/tape.h"

namespace pawl::graph {
namespace {

constexpr std::string_view kName = "traced function";

// One trace, ready to run, and the conditions under which it holds.
struct Specialisation {
  Specialisation(Trace trace, Optimisation optimisation)
      : mode(grad_mode()),
        captured(std::move(trace.captured)),
        result_count(trace.result_count),
        differentiated(std::move(trace.differentiated)),
        forward(std::move(trace.forward), optimisation) {
    if (trace.backward) backward.emplace(std::move(*trace.backward), optimisation);
  }

  [[nodiscard]] bool accepts(const Tensors& arguments, std::int64_t batch) const {
    const Program& program = forward.program();
    if (mode != grad_mode() || arguments.size() + captured.size() != program.inputs.size()) return false;
    for (std::size_t i = 0; i < program.inputs.size(); ++i) {
      const Value& traced = program.values[program.inputs[i]];
      const Tensor& given = i < arguments.size() ? arguments[i] : captured[i - arguments.size()];
      const auto same_size = [&](std::int64_t wanted, std::int64_t size) {
        return size == (wanted == kBatch ? batch : wanted);
      };
      if (given.dtype() != traced.dtype || given.requires_grad() != traced.requires_grad ||
          !std::equal(traced.shape.begin(), traced.shape.end(), given.shape().begin(), given.shape().end(),
                      same_size)) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] const Value& result(std::size_t index) const {
    return forward.program().values[forward.program().outputs[index]];
  }

  GradMode mode;
  Tensors captured;
  std::size_t result_count;
  std::vector<std::size_t> differentiated;
  Executable forward;
  std::optional<Executable> backward;
};

// A whole call, as one node of the tape.
class CallNode final : public TapeNode {
 public:
  CallNode(std::shared_ptr<Specialisation> called, const Tensors& inputs, const Tensors& outputs,
           std::int64_t batch)
      : TapeNode(inputs, called->result_count), called_(std::move(called)), batch_(batch) {
    for (std::size_t i = output_count(); i < outputs.size(); ++i) saved_.add(kName, outputs[i]);
  }

  Tensors backward(Tensors grads) override {
    Tensors inputs = saved_.get(kName);
    for (std::size_t i = 0; i < grads.size(); ++i) {
      const Value& result = called_->result(i);
      if (result.requires_grad)
        inputs.push_back(grads[i].defined() ? std::move(grads[i]) : zeros_like(result));
    }
    Tensors outputs = called_->backward->run(inputs, batch_);
    Tensors results(edges().size());
    for (std::size_t i = 0; i < outputs.size(); ++i)
      results[called_->differentiated[i]] = std::move(outputs[i]);
    return results;
  }

 private:
  // A result that went unused has a gradient of zeros.
  [[nodiscard]] Tensor zeros_like(const Value& result) const {
    Shape shape = result.shape;
    std::replace(shape.begin(), shape.end(), kBatch, batch_);
    return expand(Tensor::full({}, 0, result.dtype), shape);
  }

  std::shared_ptr<Specialisation> called_;
  std::int64_t batch_;
  SavedTensors saved_;
};

// Returns the size that the batched arguments share, or 0 if there are none.
std::int64_t batch_size(const Tensors& arguments, const std::vector<std::size_t>& batched) {
  std::int64_t batch = 0;
  for (const std::size_t index : batched) {
    if (index >= arguments.size() || arguments[index].rank() == 0) {
      throw Error(kName, fmt::format("dynamic_batch names argument {}, which is missing or a scalar", index));
    }
    const std::int64_t size = arguments[index].shape().front();
    if (batch != 0 && size != batch) {
      throw Error(kName, fmt::format("argument {} has batch size {}, but argument {} has {}", index, size,
                                     batched.front(), batch));
    }
    batch = size;
  }
  return batch;
}

Trace trace_call(const Function& function, const Tensors& arguments,
                 const std::vector<std::size_t>& batched) {
  Tracer tracer;
  Tensors placeholders;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    Shape shape = arguments[i].shape();
    if (std::find(batched.begin(), batched.end(), i) != batched.end()) shape.front() = kBatch;
    placeholders.push_back(tracer.argument(shape, arguments[i].dtype(), arguments[i].requires_grad()));
  }
  return tracer.finish(function(placeholders));
}

}  // namespace

struct TracedFunction::State {
  Function function;
  Optimisation optimisation;
  std::vector<std::size_t> batched;
  LruCache<Specialisation> specialisations;
};

Tensors TracedFunction::operator()(const Tensors& arguments) const {
  State& state = *state_;
  // Inside another traced function, this one becomes part of that trace.
  if (Tracer::active() != nullptr) return state.function(arguments);

  const std::int64_t batch = batch_size(arguments, state.batched);
  const std::shared_ptr<Specialisation>& called = state.specialisations.find_or_add(
      [&](const Specialisation& known) { return known.accepts(arguments, batch); },
      [&] {
        return std::make_shared<Specialisation>(trace_call(state.function, arguments, state.batched),
                                                state.optimisation);
      });

  Tensors inputs = arguments;
  inputs.insert(inputs.end(), called->captured.begin(), called->captured.end());
  Tensors outputs = called->forward.run(inputs, batch);
  if (called->backward) {
    const auto node = std::make_shared<CallNode>(called, inputs, outputs, batch);
    outputs.resize(called->result_count);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (called->result(i).requires_grad) attach(outputs[i], node, i);
    }
  }
  return outputs;
}

std::vector<Tuning> TracedFunction::tunings() const {
  std::vector<Tuning> all;
  const auto append = [&](const Executable& executable) {
    for (Tuning& tuning : executable.tunings()) all.push_back(std::move(tuning));
  };
  for (const auto& specialisation : state_->specialisations.items()) {
    append(specialisation->forward);
    if (specialisation->backward) append(*specialisation->backward);
  }
  return all;
}

TracedFunction jit(Function function) {
  using State = TracedFunction::State;
  return TracedFunction(std::make_shared<State>(State{std::move(function), Optimisation::none}));
}

TracedFunction compile(Function function, CompileOptions options) {
  using State = TracedFunction::State;
  const Optimisation optimisation = options.autotune ? Optimisation::autotune : Optimisation::standard;
  return TracedFunction(
      std::make_shared<State>(State{std::move(function), optimisation, std::move(options.dynamic_batch)}));
}

}  // namespace pawl::graph
