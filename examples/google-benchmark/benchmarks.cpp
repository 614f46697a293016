#include <benchmark/benchmark.h>

#include <string>

#include "words.h"

static void BM_CountWords(benchmark::State& state) {
  std::string text;
  for (int word = 0; word < state.range(0); ++word) text += "ratchet ";
  for ([[maybe_unused]] auto _ : state) {
    benchmark::DoNotOptimize(text);
    std::size_t count = count_words(text);
    benchmark::DoNotOptimize(count);
  }
  state.SetBytesProcessed(state.iterations() * text.size());
}
BENCHMARK(BM_CountWords)->ArgName("words")->Arg(100)->Arg(10000);

BENCHMARK_MAIN();
