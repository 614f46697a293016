// The part of CUDA's driver API that timing needs. It is declared here, so that the SDK builds
// without the toolkit; the tests' stand-in is compiled against the toolkit's own <cuda.h>.
#pragma once

#include <pawl/cuda_types.h>
#include <cstddef>
#include <string>

#include "sdk/src/gpu/library.h"

namespace pawl::sdk::detail {

using Handle = void*;
using Address = unsigned long long;

struct Driver {
  Library library{"libcuda.so.1", "no NVIDIA driver is installed"};

  int (*init)(unsigned) = library["cuInit"];
  int (*version)(int*) = library["cuDriverGetVersion"];
  int (*error_name)(int, const char**) = library["cuGetErrorName"];
  int (*error_text)(int, const char**) = library["cuGetErrorString"];

  int (*device_count)(int*) = library["cuDeviceGetCount"];
  int (*device)(int*, int) = library["cuDeviceGet"];
  int (*device_name)(char*, int, int) = library["cuDeviceGetName"];
  int (*device_uuid)(unsigned char*, int) = library["cuDeviceGetUuid_v2"];
  int (*device_memory)(std::size_t*, int) = library["cuDeviceTotalMem_v2"];
  int (*device_attribute)(int*, int, int) = library["cuDeviceGetAttribute"];

  int (*retain_context)(Handle*, int) = library["cuDevicePrimaryCtxRetain"];
  int (*set_context)(Handle) = library["cuCtxSetCurrent"];
  int (*synchronize)() = library["cuCtxSynchronize"];

  int (*memory_info)(std::size_t*, std::size_t*) = library["cuMemGetInfo_v2"];
  int (*allocate)(Address*, std::size_t) = library["cuMemAlloc_v2"];
  int (*free)(Address) = library["cuMemFree_v2"];
  int (*fill)(Address, unsigned char, std::size_t, Handle) = library["cuMemsetD8Async"];
  int (*allocate_host)(void**, std::size_t, unsigned) = library["cuMemHostAlloc"];
  int (*map_host)(Address*, void*, unsigned) = library["cuMemHostGetDevicePointer_v2"];
  int (*free_host)(void*) = library["cuMemFreeHost"];

  int (*create_event)(Handle*, unsigned) = library["cuEventCreate"];
  int (*record_event)(Handle, Handle) = library["cuEventRecord"];
  int (*elapsed_time)(float*, Handle, Handle) = library["cuEventElapsedTime"];
  int (*destroy_event)(Handle) = library["cuEventDestroy_v2"];

  int (*load_module)(Handle*, const void*) = library["cuModuleLoadData"];
  int (*find_function)(Handle*, Handle, const char*) = library["cuModuleGetFunction"];
  int (*unload_module)(Handle) = library["cuModuleUnload"];
  int (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void**,
                void**) = library["cuLaunchKernel"];
};

// Loads the driver on the first call. Throws Unavailable if no driver is installed.
const Driver& driver();

// The functions of the CUDA runtime that the program links. Each is null if the program links none.
struct Runtime {
  int (*last_error)() = nullptr;
  const char* (*error_name)(int) = nullptr;
  const char* (*error_text)(int) = nullptr;
  int (*version)(int*) = nullptr;
};

// device.cpp defines this for a C++ worker, and c_library.cpp for Python.
extern const Runtime kRuntime;

// Throws "could not ACTION: ..." unless `status` is success.
void check(int status, const char* action);

// Throws if a call of the program's CUDA runtime has failed, such as a launch. The driver never hears
// of a launch that the runtime refuses, so an empty stream would be timed.
void check_runtime(const char* during);

// These two functions need a current context.
void wait_for_gpu();
double free_memory();

struct FoundGpu {
  CudaProperties properties;
  int handle = 0;
  std::string uuid;
  double default_megahertz = 0;
  bool is_exclusive = false;  // The GPU admits one process at a time.
};

// These two functions make no context, and throw Unavailable if the program can use no GPU.
int count_gpus();
FoundGpu find_gpu(int index);

// Returns the newest CUDA that the driver supports, such as "12.4".
std::string supported_version();

// Returns the version of the runtime that the program links, such as "13.0", or "" if it links none.
std::string runtime_version();

}  // namespace pawl::sdk::detail
