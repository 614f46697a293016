#include "kernels/cuda/row_workload.h"

#include <algorithm>
#include <cstring>

#include "kernels/reference/check.h"

namespace pawl::kernels::cuda {

RowWorkload::RowWorkload(Workload& host, DType dtype, cudaStream_t stream, std::size_t skew,
                         std::size_t repeats)
    : host_(host), stream_(stream), repeats_(repeats) {
  operands_ = {.x = place(host.x, skew * size_of(dtype), repeats),
               .dy = place(host.dy, skew * size_of(dtype), repeats),
               .weight = reinterpret_cast<float*>(place(host.weight, skew * sizeof(float), 1)),
               .targets = reinterpret_cast<std::int64_t*>(place(host.targets, 0, repeats)),
               .dloss = reinterpret_cast<float*>(place(host.dloss, 0, repeats)),
               .out = place(host.out, skew * size_of(dtype), repeats),
               .dweight = reinterpret_cast<float*>(place(host.dweight, skew * sizeof(float), 1))};
}

std::byte* RowWorkload::place(const Buffer& buffer, std::size_t offset, std::size_t repeats) {
  if (buffer.size() == 0) return nullptr;
  std::byte* start = buffers_.emplace_back(offset + repeats * buffer.size()).data() + offset;
  upload(start, buffer.data(), buffer.size(), stream_);
  for (std::size_t repeat = 1; repeat < repeats; ++repeat)
    copy_on_device(start + repeat * buffer.size(), start, buffer.size(), stream_);
  return start;
}

Operands RowWorkload::results() const {
  download(host_.out.data(), operands_.out, host_.out.size(), stream_);
  download(host_.dweight.data(), operands_.dweight, host_.dweight.size(), stream_);
  for (std::size_t i = 0; i < host_.dweight.size() / sizeof(float); ++i)
    host_.dweight.as<float>()[i] /= static_cast<float>(repeats_);
  return host_.operands();
}

double RowWorkload::error(const Kernel& kernel, const Problem& problem) const {
  Operands checked = results();
  double worst = kernel_error(kernel, problem, checked);
  Buffer other(repeats_ > 1 ? host_.out.size() : 0);
  checked.out = other.data();
  for (std::size_t repeat = 1; repeat < repeats_; ++repeat) {
    download(other.data(), static_cast<std::byte*>(operands_.out) + repeat * other.size(), other.size(),
             stream_);
    if (std::memcmp(other.data(), host_.out.data(), other.size()) != 0)
      worst = std::max(worst, kernel_error(kernel, problem, checked));
  }
  return worst;
}

std::size_t repeats_for(const Problem& problem) {
  constexpr std::size_t kLeastElements = 1 << 22;
  // So many rows make the terms of the weight gradient differ, and keep the parts aligned alike.
  constexpr std::size_t kRowsMultiple = 8;
  if (problem.rows % kRowsMultiple != 0) return 1;
  const std::size_t units = problem.rows / kRowsMultiple;
  std::size_t repeats = std::clamp<std::size_t>(problem.rows * problem.columns / kLeastElements, 1, units);
  while (units % repeats != 0) --repeats;
  return repeats;
}

}  // namespace pawl::kernels::cuda
