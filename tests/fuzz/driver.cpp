// What libFuzzer calls. The variable PAWL_FUZZ_TARGET names the target.
#include <sys/time.h>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>

#include "core/process/environment.h"
#include "tests/fuzz/mutation.h"
#include "tests/fuzz/target.h"

namespace pawl::fuzz {
namespace {

// This limit is in processor time. libFuzzer's own goes by the clock, and finds hangs on any busy machine.
constexpr int kSecondsForAnInput = 20;

Target chosen_target() {
  std::string names;
  for (const Target& target : all_targets()) {
    if (environment_variable("PAWL_FUZZ_TARGET") == target.name) return target;
    names += ' ' + target.name;
  }
  std::fprintf(stderr, "Set PAWL_FUZZ_TARGET to one of:%s\n", names.c_str());
  std::_Exit(2);
}

void abort_after(int seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace
}  // namespace pawl::fuzz

extern "C" {

std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  static_cast<void>(pawl::fuzz::chosen_target());
  std::signal(SIGPROF, [](int /*signal*/) { std::abort(); });
  return 0;
}

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const pawl::fuzz::Target target = pawl::fuzz::chosen_target();
  pawl::fuzz::abort_after(pawl::fuzz::kSecondsForAnInput);
  static_cast<void>(target.run({reinterpret_cast<const char*>(data), size}));
  pawl::fuzz::abort_after(0);
  return 0;
}

std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most, unsigned seed) {
  std::minstd_rand random(seed);
  if (size <= 2 || random() % 2 == 0) return LLVMFuzzerMutate(data, size, most);
  const std::string text = pawl::fuzz::mutated({reinterpret_cast<const char*>(data) + 2, size - 2}, random);
  if (text.size() + 2 > most) return LLVMFuzzerMutate(data, size, most);
  std::memcpy(data + 2, text.c_str(), text.size());
  return text.size() + 2;
}
}
