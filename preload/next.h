// Lets the wrappers of the preloaded libraries call the functions that they wrap.
#pragma once

#include <dlfcn.h>

// Gives the function that a wrapper of the same name stands in front of.
#define PAWL_NEXT(name)                                                               \
  ([] {                                                                               \
    static void* next = nullptr;                                                      \
    if (next == nullptr) next = dlsym(RTLD_NEXT, #name);                              \
    return reinterpret_cast<decltype(&name)>(next); /* NOLINT(*-macro-parentheses) */ \
  }())
