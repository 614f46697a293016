// The x86 extensions that multiply and add a whole word at once.
#pragma once

namespace pawl::kernels {

struct DotInstructions {
  bool avx_vnni = false;
  bool avx512_vnni = false;
  bool avx512_bf16 = false;
  bool amx_bf16 = false;
};

// Those that this CPU has, or none while they are not allowed.
const DotInstructions& dot_instructions();
// With false, the kernels run as on a CPU that has none. No kernel may be running.
void use_dot_instructions(bool allowed);

}  // namespace pawl::kernels
