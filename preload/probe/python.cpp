// Keeps a copy of Python's call stack, as a signal handler cannot safely read the interpreter's own.
#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "preload/probe/region.h"

// These functions are CPython's, and stay unresolved in any other program. Its objects are opaque here, so
// one build serves every version. NOLINTBEGIN(readability-identifier-naming)
extern "C" {
__attribute__((weak)) void PyEval_SetProfile(int (*hook)(void*, void*, int, void*), void* argument);
__attribute__((weak)) void* PyFrame_GetCode(void* frame);
__attribute__((weak)) int PyFrame_GetLineNumber(void* frame);
__attribute__((weak)) int PyList_Append(void* list, void* item);
__attribute__((weak)) long PyList_Size(void* list);
__attribute__((weak)) void* PyObject_CallNoArgs(void* callable);
}
// NOLINTEND(readability-identifier-naming)

namespace pawl::probe {
namespace {

constexpr int kCallEvent = 0;
constexpr int kReturnEvent = 3;

// The code objects that are in the caller's list already.
std::array<const void*, 16381> listed;

int follow_calls(void* codes, void* frame, int event, void* /*argument*/) {
  const int depth = python_stack.depth;
  if (event == kReturnEvent && depth > 0) python_stack.depth = depth - 1;
  if (event != kCallEvent) return 0;
  // The reference is never given back, so that no other code object can take the address.
  void* code = PyFrame_GetCode(frame);
  for (std::size_t slot = reinterpret_cast<std::uintptr_t>(code), tries = 0; tries < listed.size(); ++tries) {
    const void*& known = listed[(slot + tries) % listed.size()];
    if (known == nullptr && PyList_Append(codes, code) == 0) known = code;
    if (known == code) break;
  }
  if (depth < PythonStack::kDeepest) {
    python_stack.frames[depth] = frame;
    python_stack.code[depth] = code;
    python_stack.places[depth] = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  }
  std::atomic_signal_fence(std::memory_order_release);
  python_stack.depth = depth + 1;
  return 0;
}

}  // namespace

// A frame's line only needs reading, and the frame lives until the hook has seen it return.
std::uint64_t python_address(int depth) {
  const std::uint64_t line = std::clamp(PyFrame_GetLineNumber(python_stack.frames[depth]), 0, kLastLine);
  return kPythonCode | line << kAddressBits | reinterpret_cast<std::uintptr_t>(python_stack.code[depth]);
}

}  // namespace pawl::probe

// Returns the result of `callable()`, which runs as one region. The list `codes` gets the code objects that
// the stacks refer to.
PAWL_EXPORT void* pawl_probe_python(int work, void* callable, void* codes) {
  using namespace pawl::probe;
  if (PyList_Size(codes) == 0) listed = {};
  if (python_stack.evaluator == nullptr)
    python_stack.evaluator = dlsym(RTLD_DEFAULT, "_PyEval_EvalFrameDefault");
  // Following the calls makes Python allocate a frame for each, so a count goes without it.
  if (work != kCountHeap) PyEval_SetProfile(follow_calls, codes);
  pawl_probe(work);
  void* result = PyObject_CallNoArgs(callable);
  pawl_probe(0);
  PyEval_SetProfile(nullptr, nullptr);
  python_stack.depth = 0;
  return result;
}
