// The kernel that holds a stream. It spins until the host sets flags[0], or else sets flags[1] after
// `patience` nanoseconds. It is PTX, which the driver compiles for any GPU, so the SDK needs no toolkit.
#pragma once

namespace pawl::sdk::detail {

inline constexpr const char* kHoldKernel = R"ptx(
.version 7.0
.target sm_60
.address_size 64
.visible .entry pawl_hold(.param .u64 flags, .param .u64 patience) {
  .reg .pred %go;
  .reg .u32 %flag;
  .reg .u64 %flags, %deadline, %now;
  ld.param.u64 %flags, [flags];
  ld.param.u64 %deadline, [patience];
  mov.u64 %now, %globaltimer;
  add.u64 %deadline, %deadline, %now;
spin:
  ld.volatile.u32 %flag, [%flags];
  setp.ne.u32 %go, %flag, 0;
  @%go bra done;
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %go, %now, %deadline;
  @%go bra spin;
  mov.u32 %flag, 1;
  st.volatile.u32 [%flags+4], %flag;
done:
  ret;
}
)ptx";

}  // namespace pawl::sdk::detail
