#include "graph/executable.h"

#include <algorithm>
#include <cmath>

#include "graph/arena.h"
#include "graph/counters.h"
#include "graph/pointwise_kernel.h"
#include "kernels/observer.h"

namespace pawl::graph {
namespace {

Attributes with_batch(Attributes attributes, std::int64_t batch) {
  attributes.scalar *= std::pow(static_cast<double>(batch), std::exchange(attributes.batch_power, 0));
  return attributes;
}

std::optional<std::size_t> position(const std::vector<ValueId>& ids, ValueId id) {
  const auto found = std::find(ids.begin(), ids.end(), id);
  return found == ids.end() ? std::nullopt : std::optional<std::size_t>(found - ids.begin());
}

std::vector<Instruction> instructions_of(const Step& step, const Program& program, std::int64_t batch) {
  std::vector<ValueId> registers = step.inputs;
  std::vector<Instruction> instructions;
  for (const ValueId id : step.ops) {
    const Value& value = program.values[id];
    instructions.push_back({value.op->pointwise, position(registers, value.inputs[0]).value(),
                            value.inputs.size() > 1 ? position(registers, value.inputs[1]) : std::nullopt,
                            static_cast<float>(with_batch(value.attributes, batch).scalar),
                            position(step.outputs, id)});
    registers.push_back(id);
  }
  return instructions;
}

// A fused chain is named after all of its ops, as in "mul+add+relu".
[[gnu::cold, gnu::noinline]] kernels::Stage stage_of(const Step& step, const Program& program,
                                                     const std::vector<Layout>& layouts) {
  std::string name;
  for (const ValueId id : step.ops) name.append(name.empty() ? "" : "+").append(program.values[id].op->name);
  std::string details;
  for (const ValueId id : step.inputs) details += to_string(layouts[id].shape) + ' ';
  return kernels::Stage(name, details + "-> " + to_string(layouts[step.ops.back()].shape));
}

}  // namespace

Executable::Executable(Program program, Optimisation optimisation)
    : program_(std::move(program)),
      optimisation_(optimisation),
      schedule_(make_schedule(program_, optimised() ? Fusion::on : Fusion::off)),
      memories_(schedule_.steps.size()),
      spares_(program_.values.size()) {
  for (const ValueId id : schedule_.computed) {
    if (optimised() && schedule_.returned[id]) spares_[id] = std::make_shared<kernels::Buffer>();
  }
}

Tensors Executable::run(std::span<const Tensor> inputs, std::int64_t batch) {
  const Plan& plan = *plans_.find_or_add([&](const Plan& known) { return fits(known, inputs, batch); },
                                         [&] { return make_plan(inputs, batch); });
  if (arena_.size() < plan.arena_bytes) {
    arena_ = {};
    arena_ = allocate(plan.arena_bytes);
  }
  // A value that is in the arena has no storage of its own.
  std::vector<std::shared_ptr<Storage>> storages(program_.values.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) storages[program_.inputs[i]] = inputs[i].storage();
  if (kernels::current_observer() == nullptr) [[likely]] {
    for (std::size_t i = 0; i < plan.steps.size(); ++i) run_step(i, plan, storages);
  } else {
    for (std::size_t i = 0; i < plan.steps.size(); ++i) {
      const kernels::Stage stage = stage_of(schedule_.steps[i], program_, plan.layouts);
      run_step(i, plan, storages);
    }
  }

  Tensors outputs;
  outputs.reserve(program_.outputs.size());
  for (const ValueId id : program_.outputs) {
    outputs.emplace_back(
        TensorState{storages[schedule_.base[id]], plan.layouts[id], program_.values[id].dtype});
  }
  return outputs;
}

void Executable::run_step(std::size_t index, const Plan& plan,
                          std::vector<std::shared_ptr<Storage>>& storages) {
  const Step& step = schedule_.steps[index];
  const auto address = [&](ValueId id) {
    return storages[id] ? storages[id]->buffer.data() : arena_.data() + plan.offsets[id];
  };
  operands_.clear();
  for (const ValueId input : step.inputs) {
    const ValueId id = schedule_.base[input];
    operands_.push_back({address(id), storages[id] ? storages[id]->version : 0});
  }
  targets_.clear();
  for (const ValueId id : step.outputs) {
    if (!optimised() || schedule_.returned[id]) {
      storages[id] = std::make_shared<Storage>(bytes_of(id, plan), spares_[id]);
    }
    targets_.push_back(address(id));
  }

  const PlannedStep& planned = plan.steps[index];
  if (optimised()) {
    planned.kernel->run(operands_, targets_, arena_.data() + planned.workspace_offset);
  } else {
    planned.kernel->run(operands_, targets_, allocate(planned.kernel->workspace_bytes()).data());
    for (const ValueId id : step.released) storages[id] = nullptr;
  }
  ++counters().kernels_run;
}

std::vector<Tuning> Executable::tunings() const {
  std::vector<Tuning> tunings;
  for (std::size_t i = 0; i < memories_.size(); ++i) {
    if (memories_[i].times.empty()) continue;
    tunings.push_back({program_.values[schedule_.steps[i].ops.back()].op, memories_[i].times});
  }
  return tunings;
}

bool Executable::fits(const Plan& plan, std::span<const Tensor> inputs, std::int64_t batch) const {
  if (plan.batch != batch) return false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].layout().strides != plan.layouts[program_.inputs[i]].strides) return false;
  }
  return true;
}

std::size_t Executable::bytes_of(ValueId id, const Plan& plan) const {
  return element_count(plan.layouts[id].shape) * size_of(program_.values[id].dtype);
}

std::shared_ptr<Executable::Plan> Executable::make_plan(std::span<const Tensor> inputs, std::int64_t batch) {
  ++counters().plans;
  auto plan = std::make_shared<Plan>(Plan{batch, std::vector<Layout>(program_.values.size())});
  for (std::size_t i = 0; i < inputs.size(); ++i) plan->layouts[program_.inputs[i]] = inputs[i].layout();
  for (const ValueId id : schedule_.computed) {
    const Value& value = program_.values[id];
    Shape shape = value.shape;
    std::replace(shape.begin(), shape.end(), kBatch, batch);
    check_shape(value.op->name, shape);
    plan->layouts[id] = value.op->view != nullptr
                            ? value.op->view(plan->layouts[value.inputs.front()], shape, value.attributes)
                            : row_major(shape);
  }
  for (std::size_t i = 0; i < schedule_.steps.size(); ++i) {
    plan->steps.push_back({make_kernel(schedule_.steps[i], memories_[i], *plan)});
  }
  if (optimised()) place_buffers(*plan);
  return plan;
}

std::unique_ptr<Kernel> Executable::make_kernel(const Step& step, StepMemory& memory,
                                                const Plan& plan) const {
  const Value& value = program_.values[step.ops.back()];
  const Op& op = *value.op;
  KernelRequest request{value.dtype,
                        {},
                        plan.layouts[step.ops.back()].shape,
                        with_batch(value.attributes, plan.batch),
                        &memory.packed};
  for (const ValueId id : step.inputs) {
    request.inputs.push_back({plan.layouts[id], optimised() && program_.values[id].constant});
  }
  if (op.pointwise != nullptr) return fused_kernel(instructions_of(step, program_, plan.batch), request);

  // The choice made for the first plan stands for later ones, so that a new batch size stays cheap.
  if (optimisation_ == Optimisation::autotune && memory.times.empty())
    memory.times = time_variants(op, request);
  for (const VariantTime& timed : memory.times) {
    if (auto kernel = op.kernel(request, timed.variant)) return kernel;
  }
  return default_kernel(op, request);
}

void Executable::place_buffers(Plan& plan) const {
  ArenaPlanner arena;
  plan.offsets.resize(program_.values.size());
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    const Step& step = schedule_.steps[i];
    PlannedStep& planned = plan.steps[i];
    for (const ValueId id : step.outputs) {
      if (!schedule_.returned[id]) plan.offsets[id] = arena.reserve(bytes_of(id, plan));
    }
    planned.workspace_offset = arena.reserve(planned.kernel->workspace_bytes());
    arena.release(planned.workspace_offset);
    for (const ValueId id : step.released) arena.release(plan.offsets[id]);
  }
  plan.arena_bytes = arena.size();
}

}  // namespace pawl::graph
