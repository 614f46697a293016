// Runs a traced program.
#pragma once

#include "graph/autotune.h"
#include "graph/lru_cache.h"
#include "graph/schedule.h"

namespace pawl::graph {

// Each level includes the one before.
enum class Optimisation {
  none,      // One kernel and one new buffer for each op.
  standard,  // Fusion, a planned arena, recycled outputs and packed constants.
  autotune,  // The fastest variant of each kernel.
};

class Executable {
 public:
  Executable(Program program, Optimisation optimisation);

  // `batch` is the size that kBatch stands for. The outputs are not on the tape.
  Tensors run(std::span<const Tensor> inputs, std::int64_t batch);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] std::vector<Tuning> tunings() const;

 private:
  struct PlannedStep {
    std::unique_ptr<Kernel> kernel;
    std::size_t workspace_offset = 0;
  };

  // The program for one batch size and one set of input strides.
  struct Plan {
    std::int64_t batch = 0;
    std::vector<Layout> layouts;  // Each value has a layout, and an offset into the arena.
    std::vector<std::size_t> offsets;
    std::vector<PlannedStep> steps;
    std::size_t arena_bytes = 0;
  };

  // What all plans share about a step.
  struct StepMemory {
    std::any packed;
    std::vector<VariantTime> times;
  };

  [[nodiscard]] bool optimised() const { return optimisation_ != Optimisation::none; }
  [[nodiscard]] bool fits(const Plan& plan, std::span<const Tensor> inputs, std::int64_t batch) const;
  [[nodiscard]] std::size_t bytes_of(ValueId id, const Plan& plan) const;
  std::shared_ptr<Plan> make_plan(std::span<const Tensor> inputs, std::int64_t batch);
  std::unique_ptr<Kernel> make_kernel(const Step& step, StepMemory& memory, const Plan& plan) const;
  void place_buffers(Plan& plan) const;
  void run_step(std::size_t index, const Plan& plan, std::vector<std::shared_ptr<Storage>>& storages);

  Program program_;
  Optimisation optimisation_;
  Schedule schedule_;
  std::vector<StepMemory> memories_;
  LruCache<Plan> plans_;
  kernels::Buffer arena_;
  // For each returned value, its last buffer once the caller has let go of it.
  std::vector<std::shared_ptr<kernels::Buffer>> spares_;
  // These two vectors are members only so that a call does not allocate them.
  std::vector<Operand> operands_;
  std::vector<std::byte*> targets_;
};

}  // namespace pawl::graph
