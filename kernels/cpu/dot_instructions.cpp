#include "kernels/cpu/dot_instructions.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace pawl::kernels {
namespace {

DotInstructions detect_dot_instructions() {
  DotInstructions dots;
#ifdef __x86_64__
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (__get_cpuid_count(7, 0, &a, &b, &c, &d) == 0) return dots;
  dots.avx512_vnni = (c & bit_AVX512VNNI) != 0;
  dots.amx_bf16 = (d & 1U << 22) != 0;  // GCC and Clang name this bit differently.
  if (a == 0) return dots;
  __get_cpuid_count(7, 1, &a, &b, &c, &d);
  dots.avx_vnni = (a & bit_AVXVNNI) != 0;
  dots.avx512_bf16 = (a & bit_AVX512BF16) != 0;
#endif
  return dots;
}

DotInstructions& allowed_instructions() {
  static DotInstructions dots = detect_dot_instructions();
  return dots;
}

}  // namespace

const DotInstructions& dot_instructions() { return allowed_instructions(); }

void use_dot_instructions(bool allowed) {
  allowed_instructions() = allowed ? detect_dot_instructions() : DotInstructions{};
}

}  // namespace pawl::kernels
