// The kernels that apply a formula to every row. A formula is a type with kHasDy, kHasWeightSums and apply().
#pragma once

#include "kernels/cuda/rows/launchers.h"
#include "kernels/cuda/rows/weight_sums.cuh"

namespace pawl::kernels::cuda::rows {

template <typename Formula, typename T, bool kInRegisters, typename... Sums>
__device__ __forceinline__ void apply_to_rows(const Arguments& given, RowThreads<kInRegisters>& team,
                                              const Sums&... sums) {
  const std::size_t stride = std::size_t{team.clusters()} * team.teams();
#pragma unroll 1
  for (std::size_t first = std::size_t{team.cluster()} * team.teams(); first < given.rows; first += stride) {
    Row<T, Formula::kHasDy, kInRegisters> row(first + team.index(), given, team);
    Formula::apply(row, sums...);
  }
}

template <typename Formula, typename T, bool kInRegisters>
__device__ __forceinline__ void run_block(const Arguments& given) {
  RowThreads<kInRegisters> team(given.share);
  if constexpr (Formula::kHasWeightSums) {
    const WeightSums<T, kInRegisters> sums(given, team);
    apply_to_rows<Formula, T>(given, team, sums);
    sums.hand_over();
  } else {
    apply_to_rows<Formula, T>(given, team);
  }
}

template <typename Formula>
inline constexpr unsigned kResidentThreads = resident_threads(Formula::kHasDy);

template <typename Formula, typename T>
__global__ void __launch_bounds__(kWidestRegisterTeam, kResidentThreads<Formula> / kWidestRegisterTeam)
    in_registers(const __grid_constant__ Arguments given) {
  run_block<Formula, T, true>(given);
}

template <typename Formula, typename T>
__global__ void __launch_bounds__(kResidentThreads<Formula>, 1)
    in_shared_memory(const __grid_constant__ Arguments given) {
  run_block<Formula, T, false>(given);
}

template <typename Formula>
void launch_rows(const RowJob& job) {
  const Arguments arguments{job.operands,
                            job.problem.rows,
                            static_cast<unsigned>(job.problem.columns),
                            static_cast<float>(1 / static_cast<double>(job.problem.columns)),
                            static_cast<float>(job.problem.epsilon),
                            job.layout.share,
                            reinterpret_cast<float*>(job.workspace),
                            reinterpret_cast<float*>(job.workspace + job.layout.spilled_sums_offset)};
  with_type(job.problem.dtype, [&](auto type) {
    using T = decltype(type);
    void (*kernel)(Arguments) = in_shared_memory<Formula, T>;
    if (job.layout.in_registers()) kernel = in_registers<Formula, T>;
    launch(kernel, job.layout.geometry, job.stream, arguments);
  });
}

}  // namespace pawl::kernels::cuda::rows
