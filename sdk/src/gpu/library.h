// A shared library that is loaded at run time, so that a worker also starts where it is missing.
#pragma once

#include <dlfcn.h>
#include <stdexcept>
#include <string>

namespace pawl::sdk::detail {

// This machine cannot run a case on a GPU. The message says why.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The library is never unloaded, because a driver's threads outlive any owner.
class Library {
 public:
  struct Symbol {
    void* address;
    template <typename Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  Library(const char* file, const std::string& if_missing) : file_(file), handle_(dlopen(file, RTLD_NOW)) {
    if (handle_ == nullptr) throw Unavailable(if_missing + " (" + dlerror() + ")");
  }

  Symbol operator[](const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) throw Unavailable(file_ + " lacks " + name + "; upgrade the NVIDIA driver");
    return {address};
  }

 private:
  std::string file_;
  void* handle_;
};

}  // namespace pawl::sdk::detail
