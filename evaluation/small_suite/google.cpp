#include <benchmark/benchmark.h>

#include "work.h"

namespace {

template <std::uint64_t (*Work)()>
void repeat(benchmark::State& state) {
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(Work());
}

BENCHMARK(repeat<work::sort_numbers>)->Name("sort");
BENCHMARK(repeat<work::fill_map>)->Name("map");
BENCHMARK(repeat<work::sum_table>)->Name("sum");

}  // namespace

BENCHMARK_MAIN();
