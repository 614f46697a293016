#include <pawl/benchmark.h>

#include "work.h"

namespace {

void sort(pawl::State& state) {
  state.measure([] { pawl::keep(work::sort_numbers()); });
}
PAWL_BENCHMARK(sort);

void map(pawl::State& state) {
  state.measure([] { pawl::keep(work::fill_map()); });
}
PAWL_BENCHMARK(map);

void sum(pawl::State& state) {
  state.measure([] { pawl::keep(work::sum_table()); });
}
PAWL_BENCHMARK(sum);

}  // namespace
