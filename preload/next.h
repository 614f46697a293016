// What the wrappers of both preloaded libraries share.
#pragma once

#include <dlfcn.h>

// The function that a wrapper of the same name stands in front of.
#define PAWL_NEXT(name)                                                               \
  ([] {                                                                               \
    static void* next = nullptr;                                                      \
    if (next == nullptr) next = dlsym(RTLD_NEXT, #name);                              \
    return reinterpret_cast<decltype(&name)>(next); /* NOLINT(*-macro-parentheses) */ \
  }())
