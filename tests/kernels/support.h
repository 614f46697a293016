// Runs a test on every SIMD target, dtype, back end and variant.
#pragma once

#include <gtest/gtest.h>
#include <omp.h>

#include <string>
#include <vector>

#include "kernels/cpu/targets.h"
#include "kernels/row_launcher.h"
#include "kernels/workload.h"

namespace pawl::kernels {

template <typename Check>
void on_every_target(Check check) {
  for (const std::string& target : simd_targets()) {
    SCOPED_TRACE(target);
    use_simd_target(target);
    check();
  }
  use_simd_target(simd_targets().front());
}

// Calls check(dtype, backend). The naive back end is the same on every target, so it runs once.
template <typename Check>
void on_every_implementation(Check check) {
  for (const DType dtype : kDTypes) {
    SCOPED_TRACE(name(dtype));
    on_every_target([&] { check(dtype, Backend::simd); });
    SCOPED_TRACE("naive");
    check(dtype, Backend::naive);
  }
}

class ScopedThreads {
 public:
  explicit ScopedThreads(int count) { omp_set_num_threads(count); }
  ScopedThreads(const ScopedThreads&) = delete;
  ScopedThreads& operator=(const ScopedThreads&) = delete;
  ~ScopedThreads() { omp_set_num_threads(before_); }

 private:
  int before_ = omp_get_max_threads();
};

inline std::vector<float> floats_of(DType dtype, const Buffer& buffer) {
  std::vector<float> values(buffer.size() / size_of(dtype));
  to_float(dtype, buffer.data(), values.data(), values.size());
  return values;
}

inline void set_element(DType dtype, Buffer& buffer, std::size_t index, float value) {
  from_float(dtype, &value, buffer.data() + index * size_of(dtype), 1);
}

}  // namespace pawl::kernels
