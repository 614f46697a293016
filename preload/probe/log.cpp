// Writes the probe's records. A file is opened for each, so that the program never meets a descriptor.
#include <fcntl.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>
#include <tuple>

#include "preload/probe/region.h"

namespace pawl::probe {
namespace {

constexpr std::size_t kDeepestStack = 256;
// The memory map is copied again after this many nanoseconds, as the program may have loaded more libraries.
constexpr std::uint64_t kAgeOfMaps = 50'000'000;

// Each program's files have their own start, as exec keeps the process's id.
std::array<char, PATH_MAX - 32> path_start;
std::atomic<std::uint64_t> maps_time = 0;
std::atomic<pid_t> maps_process = 0;

int open_own(std::string_view suffix, int flags) {
  std::array<char, PATH_MAX> path{};
  char* end = stpcpy(path.data(), path_start.data());
  std::ranges::copy(suffix, std::to_chars(end, path.end(), getpid()).ptr);
  return open(path.data(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0600);
}

void copy_maps_if_old() {
  const std::uint64_t now = nanoseconds_on(CLOCK_MONOTONIC);
  if (maps_process.exchange(getpid()) == getpid() && now - maps_time < kAgeOfMaps) return;
  maps_time = now;
  const int from = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  const int to = open_own(kMapsSuffix, O_TRUNC);
  std::array<char, 4096> buffer{};
  for (ssize_t count = 0; (count = read(from, buffer.data(), buffer.size())) > 0;) {
    if (write(to, buffer.data(), count) != count) break;
  }
  close(from);
  close(to);
}

struct Walk {
  Record record;
  std::array<std::uint64_t, kDeepestStack> addresses;
  int python_depth = 0;  // This many Python frames are not yet among the addresses.

  void add(std::uint64_t address) {
    if (record.depth < kDeepestStack) addresses[record.depth++] = address;
  }
  void add_python_frames_below(std::uintptr_t place) {
    for (; python_depth > 0 && python_stack.places[python_depth - 1] < place; --python_depth)
      add(python_address(python_depth - 1));
  }
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  int is_interrupted = 0;
  const std::uintptr_t address = _Unwind_GetIPInfo(context, &is_interrupted);
  // The frames so far were those of the signal's handler.
  if (is_interrupted != 0) walk.record.depth = 0;
  if (walk.python_depth > 0 &&
      _Unwind_GetRegionStart(context) == reinterpret_cast<std::uintptr_t>(python_stack.evaluator)) {
    walk.add_python_frames_below(_Unwind_GetCFA(context));
    // The frames further out are the harness's.
    return walk.python_depth == 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
  }
  // A return address may already belong to the line after the call.
  if (address != 0) walk.add(is_interrupted != 0 ? address : address - 1);
  return walk.record.depth < kDeepestStack ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

bool open_log() {
  const char* folder = std::getenv(kFolderVariable);
  if (folder == nullptr || std::strlen(folder) > path_start.size() - 32) return false;
  char* end = stpcpy(stpcpy(path_start.data(), folder), "/");
  *std::to_chars(end, path_start.end() - 1, nanoseconds_on(CLOCK_MONOTONIC)).ptr = '-';
  // The unwinder's first use is not safe in a signal handler.
  Walk first{};
  _Unwind_Backtrace(add_frame, &first);
  return true;
}

void write_record(Record record) {
  Walk walk{record};
  if (record.kind != Kind::heap_totals) {
    if (is_main_thread()) walk.python_depth = std::min(int{python_stack.depth}, PythonStack::kDeepest);
    _Unwind_Backtrace(add_frame, &walk);
    walk.add_python_frames_below(UINTPTR_MAX);
    copy_maps_if_old();
  }
  const int log = open_own("", O_APPEND);
  std::ignore = write(log, &walk, sizeof(Record) + walk.record.depth * sizeof(std::uint64_t));
  close(log);
}

}  // namespace pawl::probe
