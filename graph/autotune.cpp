#include "graph/autotune.h"

#include <algorithm>

#include "graph/counters.h"

namespace pawl::graph {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kFewestRounds = 3;
constexpr int kMostRounds = 100;
constexpr std::chrono::milliseconds kBudget(50);

}  // namespace

std::vector<VariantTime> time_variants(const Op& op, KernelRequest request) {
  std::any packed;  // A trial's packed copy is freed when timing ends.
  request.packed = &packed;
  std::vector<std::unique_ptr<Kernel>> candidates;
  std::vector<VariantTime> times;
  std::size_t workspace_bytes = 0;
  for (std::size_t variant = 0; variant < op.variants.size(); ++variant) {
    std::unique_ptr<Kernel> kernel = op.kernel(request, variant);
    if (!kernel) continue;
    workspace_bytes = std::max(workspace_bytes, kernel->workspace_bytes());
    candidates.push_back(std::move(kernel));
    times.push_back({variant, std::chrono::nanoseconds::max()});
  }
  if (candidates.size() < 2) return {};
  counters().variants_timed += candidates.size();

  Tensors inputs;
  std::vector<Operand> operands;
  for (const KernelInput& input : request.inputs) {
    inputs.push_back(Tensor::normal({input.layout.extent()}, inputs.size(), request.dtype));
    operands.push_back({inputs.back().data()});
  }
  Tensor output = Tensor::uninitialised(request.shape, request.dtype);
  std::byte* const target = output.mutable_data();
  kernels::Buffer workspace = allocate(workspace_bytes);
  const std::uint64_t replaced = counters().bytes_replaced;
  for (const auto& kernel : candidates) kernel->run(operands, {&target, 1}, workspace.data());
  counters().bytes_replaced = replaced;

  // The variants take turns, so that a slow spell of the machine slows them all.
  const Clock::time_point deadline = Clock::now() + kBudget;
  for (int round = 0; round < kFewestRounds || (round < kMostRounds && Clock::now() < deadline); ++round) {
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      const Clock::time_point start = Clock::now();
      candidates[i]->run(operands, {&target, 1}, workspace.data());
      times[i].time = std::min<std::chrono::nanoseconds>(times[i].time, Clock::now() - start);
    }
  }
  std::stable_sort(times.begin(), times.end(),
                   [](auto& left, auto& right) { return left.time < right.time; });
  return times;
}

}  // namespace pawl::graph
