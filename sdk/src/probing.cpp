#include "sdk/src/probing.h"

#include <dlfcn.h>
#include <stdexcept>

namespace pawl::sdk::detail {
namespace {

// These flags are those of preload/probe.h.
constexpr int kSampleTime = 1;
constexpr int kCountAndTraceHeap = 2 + 4;

void set_probe(int work) {
  static const auto set = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "pawl_probe"));
  if (set == nullptr) throw std::runtime_error("a static program cannot load pawl's probe");
  set(work);
}

template <int kWork>
void toggle_probe() {
  static int work = 0;
  set_probe(work = kWork - work);
}

}  // namespace

void probe(const Body& body, std::chrono::duration<double> length, bool with_heap) {
  using Clock = std::chrono::steady_clock;
  body.once([] {});
  const auto end = Clock::now() + length;
  // Batches keep the calls around a quick iteration out of the samples. But they would take in the preparing
  // of each iteration, which shows as time that a batch does not count.
  bool goes_singly = false;
  bool has_sample = false;
  for (std::uint64_t batch = 1; Clock::now() < end || (goes_singly && !has_sample);) {
    if (goes_singly) {
      body.once(toggle_probe<kSampleTime>);
      has_sample = true;
      continue;
    }
    const auto start = Clock::now();
    set_probe(batch == 1 ? 0 : kSampleTime);
    const auto counted = body.time(batch);
    set_probe(0);
    const auto spent = Clock::now() - start;
    const bool is_long = spent > std::chrono::milliseconds(1);
    goes_singly = is_long && (batch == 1 || 10 * counted < 9 * spent);
    if (!is_long) batch *= 2;
  }
  if (with_heap) body.once(toggle_probe<kCountAndTraceHeap>);
}

}  // namespace pawl::sdk::detail
