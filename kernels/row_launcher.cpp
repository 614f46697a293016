#include "kernels/row_launcher.h"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <stdexcept>

#include "kernels/cpu/cache.h"
#include "kernels/cpu/task.h"
#include "kernels/operands.h"

namespace pawl::kernels {
namespace {

// A weight gradient is summed in float over blocks of this many rows, and the blocks in double. That
// bounds its error for any number of rows. The blocks do not move with the number of threads.
constexpr std::size_t kWeightBlock = 32;
// Below this, waking the other threads costs about as much as they save.
constexpr double kThreadedBytes = 128 << 10;

std::size_t divide_up(std::size_t count, std::size_t size) { return (count + size - 1) / size; }
std::size_t rows_per_block(const Kernel& kernel) { return kernel.signature.dweight ? kWeightBlock : 1; }

std::size_t usable_threads(const Kernel& kernel, const Problem& problem, Backend backend) {
  if (backend == Backend::naive) return 1;
  return std::clamp<std::size_t>(divide_up(problem.rows, rows_per_block(kernel)), 1, omp_get_max_threads());
}

// A page apart, or one core's hardware prefetcher takes the lines that another is writing.
std::size_t workspace_stride(const Problem& problem) {
  constexpr std::size_t kPage = 4096 / sizeof(float);
  return (divide_up(problem.columns, kPage) + 1) * kPage;
}

bool uses_scratch(const Kernel& kernel, Backend backend) {
  return kernel.signature.dweight || (backend == Backend::simd && kernel.simd_uses_scratch);
}

// The simd back end's rounding to bf16 does not keep every NaN of fp32.
bool has_nan_weight(const Kernel& kernel, const Problem& problem, const Operands& operands) {
  if (problem.dtype != DType::bf16 || !kernel.signature.weight || problem.rows == 0) return false;
  int found = 0;
#pragma omp simd reduction(| : found)
  for (std::size_t i = 0; i < problem.columns; ++i) found |= std::isnan(operands.weight[i]) ? -1 : 0;
  return found != 0;
}

double seconds_per_call(RowLauncher& plan, const Operands& operands) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  std::chrono::duration<double> elapsed{};
  int calls = 0;
  for (; elapsed < std::chrono::milliseconds(1); elapsed = Clock::now() - start, ++calls) plan.run(operands);
  return elapsed.count() / calls;
}

}  // namespace

Backend parse_backend(std::string_view text) {
  if (text == "simd") return Backend::simd;
  if (text == "naive") return Backend::naive;
  throw std::invalid_argument(fmt::format("unknown back end '{}'; use simd or naive", text));
}

RowLauncher::RowLauncher(const Kernel& kernel, const Problem& problem, Backend backend)
    : kernel_(kernel),
      problem_(problem),
      backend_(backend),
      threads_(usable_threads(kernel, problem, backend)),
      stride_(workspace_stride(problem)) {
  if (problem.columns == 0) {
    throw std::invalid_argument(fmt::format("{}: the rows are empty; give at least one column", kernel.name));
  }
  if (uses_scratch(kernel, backend)) scratch_ = Buffer(threads_ * stride_ * sizeof(float));
  if (kernel.signature.dweight) weight_sums_ = Buffer(threads_ * stride_ * sizeof(double));
  if (backend == Backend::naive) return;
  const double bytes = operand_bytes(kernel, problem);
  const bool beyond_cache = bytes > static_cast<double>(last_level_cache_bytes()) / 2;
  variant_ = {.threaded = threads_ > 1 && bytes >= kThreadedBytes,
              .streaming = beyond_cache && !kernel.signature.one_output_per_row,
              .prefetch = beyond_cache};
}

double RowLauncher::workspace_bytes(const Kernel& kernel, const Problem& problem, Backend backend) {
  const std::size_t element =
      (uses_scratch(kernel, backend) ? sizeof(float) : 0) + (kernel.signature.dweight ? sizeof(double) : 0);
  return static_cast<double>(usable_threads(kernel, problem, backend) * element) *
         static_cast<double>(workspace_stride(problem));
}

void RowLauncher::validate(const Operands& operands) const {
  require_operands(kernel_, problem_, operands);
  if (!kernel_.signature.targets) return;
  for (std::size_t row = 0; row < problem_.rows; ++row) {
    const std::int64_t target = operands.targets[row];
    if (static_cast<std::size_t>(target) < problem_.columns || target == kIgnoreIndex) continue;
    throw std::out_of_range(fmt::format("{}: row {} has the target {}; use 0 to {}, or {} to ignore the row",
                                        kernel_.name, row, target, problem_.columns - 1, kIgnoreIndex));
  }
}

void RowLauncher::run(const Operands& operands) {
  validate(operands);
  const Backend backend = has_nan_weight(kernel_, problem_, operands) ? Backend::naive : backend_;
  std::size_t team = 1;
  if (variant_.threaded) {
#pragma omp parallel num_threads(threads_)
    {
      // OpenMP may start fewer threads than were asked for.
      if (omp_get_thread_num() == 0) team = omp_get_num_threads();
      run_share(operands, backend, omp_get_thread_num(), omp_get_num_threads());
    }
  } else {
    run_share(operands, backend, 0, 1);
  }
  if (kernel_.signature.dweight) gather_weight_gradient(operands.dweight, team);
}

void RowLauncher::run_share(const Operands& operands, Backend backend, std::size_t thread, std::size_t team) {
  const std::size_t block = rows_per_block(kernel_);
  const std::size_t blocks = divide_up(problem_.rows, block);
  const std::size_t begin = blocks * thread / team * block;
  const std::size_t end = std::min(problem_.rows, blocks * (thread + 1) / team * block);
  const std::size_t columns = problem_.columns;
  float* scratch = scratch_.size() == 0 ? nullptr : scratch_.as<float>() + thread * stride_;
  const auto run_rows = [&](std::size_t first_row, std::size_t end_row) {
    const Task task{.problem = problem_,
                    .operands = operands,
                    .output_columns = output_columns(kernel_.signature, problem_),
                    .first_row = first_row,
                    .end_row = end_row,
                    .scratch = scratch,
                    .streaming = variant_.streaming,
                    .prefetch = variant_.prefetch};
    (backend == Backend::simd ? kernel_.simd : kernel_.naive)(task);
  };
  if (!kernel_.signature.dweight) return run_rows(begin, end);

  double* sums = weight_sums_.as<double>() + thread * stride_;
  std::fill_n(sums, columns, 0.0);
  for (std::size_t row = begin; row < end; row += block) {
    std::fill_n(scratch, columns, 0.0F);
    run_rows(row, std::min(end, row + block));
#pragma omp simd
    for (std::size_t column = 0; column < columns; ++column) sums[column] += scratch[column];
  }
}

// In the order of the threads, so that the result does not depend on which finished first.
void RowLauncher::gather_weight_gradient(float* dweight, std::size_t team) {
  const double* sums = weight_sums_.as<double>();
  for (std::size_t column = 0; column < problem_.columns; ++column) {
    double sum = 0;
    for (std::size_t thread = 0; thread < team; ++thread) sum += sums[thread * stride_ + column];
    dweight[column] = static_cast<float>(sum);
  }
}

std::vector<Variant> RowLauncher::variants() const {
  if (backend_ == Backend::naive) return {Variant{}};
  std::vector<Variant> all;
  for (const bool threaded : {false, true}) {
    if (threaded && threads_ == 1) continue;
    for (const bool streaming : {false, true}) {
      if (streaming && kernel_.signature.one_output_per_row) continue;
      for (const bool prefetch : {false, true}) all.push_back({threaded, streaming, prefetch});
    }
  }
  return all;
}

std::vector<Trial> RowLauncher::autotune(const Operands& operands) {
  std::vector<Trial> trials;
  for (const Variant& candidate : variants()) trials.push_back({candidate, HUGE_VAL});
  run(operands);  // Touches the output's pages, which would count against the first variant.
  // The variants take turns, so that a busy moment does not decide, and each keeps its best time.
  // Slow calls are steady enough after one round.
  constexpr int kRounds = 5;
  constexpr double kEnoughSeconds = 1;
  double spent = 0;
  for (int round = 0; round < kRounds && spent < kEnoughSeconds; ++round) {
    for (Trial& trial : trials) {
      use(trial.variant);
      const double seconds = seconds_per_call(*this, operands);
      trial.seconds = std::min(trial.seconds, seconds);
      spent += seconds;
    }
  }
  use(std::ranges::min(trials, {}, &Trial::seconds).variant);
  return trials;
}

void softmax_of_small_logits(const Problem& problem, const std::byte* logits, std::byte* out) {
  RowLauncher(find_kernel("softmax_forward"), problem).run({.x = logits, .out = out});
}

}  // namespace pawl::kernels
