#include "sdk/src/probing.h"

#include <dlfcn.h>
#include <stdexcept>

namespace pawl::sdk::detail {

void probe(const Body& body, std::uint64_t iterations, bool with_heap) {
  // These flags are those of preload/probe.h.
  constexpr int kSampleTime = 1;
  constexpr int kCountAndTraceHeap = 2 + 4;
  static const auto set_work = reinterpret_cast<void (*)(int)>(dlsym(RTLD_DEFAULT, "pawl_probe"));
  if (set_work == nullptr) throw std::runtime_error("a static program cannot load pawl's probe");
  body.once([] {});
  set_work(kSampleTime);
  if (iterations > 0) body.time(iterations);
  set_work(0);
  if (!with_heap) return;
  body.once([] {
    static int work = 0;
    work = kCountAndTraceHeap - work;
    set_work(work);
  });
}

}  // namespace pawl::sdk::detail
