#pragma once

#include <vector>

#include "kernels/cuda/device.h"
#include "kernels/workload.h"

namespace pawl::kernels::cuda {

// A Workload's copy on the device. Its outputs start as the Workload's do.
class RowWorkload {
 public:
  // The matrices and the weight start `skew` elements into their allocations. The device has the Workload's
  // rows `repeats` times over.
  RowWorkload(Workload& host, DType dtype, cudaStream_t stream, std::size_t skew = 0,
              std::size_t repeats = 1);

  [[nodiscard]] const Operands& operands() const { return operands_; }
  // Copies the first repeat's outputs back to the Workload, and returns its operands.
  [[nodiscard]] Operands results() const;
  // The worst kernel_error() of any repeat. `problem` is the Workload's.
  [[nodiscard]] double error(const Kernel& kernel, const Problem& problem) const;

 private:
  std::byte* place(const Buffer& buffer, std::size_t offset, std::size_t repeats);

  Workload& host_;
  cudaStream_t stream_;
  std::size_t repeats_;
  std::vector<DeviceBuffer> buffers_;
  Operands operands_;
};

// Into how many equal parts to cut a problem's rows. The host would take many seconds to draw and check the
// gigabytes that a GPU computes in a millisecond, so it does that for one part.
std::size_t repeats_for(const Problem& problem);

}  // namespace pawl::kernels::cuda
