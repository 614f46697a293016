#include "sdk/src/recorder.h"

#include <pawl/profile.h>
#include <algorithm>
#include <mutex>
#include <stdexcept>

namespace pawl::sdk {
namespace {

using namespace detail;

constexpr std::size_t kMostEvents = 200'000;
constexpr std::size_t kMostTextBytes = 200;

struct Recorder {
  std::vector<std::function<void(bool)>> profilers;
  std::mutex mutex;  // Guards the members below.
  Recording recording;
  bool with_memory = false;
  int round = 0;  // Tells this recording's threads from an earlier one's.
  int threads = 0;

  [[nodiscard]] std::size_t events() const { return recording.spans.size() + recording.levels.size(); }
};

Recorder& recorder() {
  static Recorder only;
  return only;
}

struct Thread {
  int round = 0;
  int number = 0;
  std::vector<std::size_t> open_spans;
};

Thread& this_thread(Recorder& all) {
  thread_local Thread thread;
  if (thread.round != all.round) thread = {all.round, all.threads++};
  return thread;
}

std::int64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Only the thread that runs the iterations touches the marks.
void mark() { recorder().recording.marks.push_back(now()); }

std::size_t events_so_far() {
  const std::scoped_lock lock(recorder().mutex);
  return recorder().events();
}

enum class Profiling { off, on };

void switch_to(Profiling profiling) {
  const bool on = profiling == Profiling::on;
  recording = on;
  for (const auto& toggle : recorder().profilers) toggle(on);
}

}  // namespace

void begin_span(std::string_view name, std::string_view details) {
  if (!is_profiling()) return;
  Recorder& all = recorder();
  const std::scoped_lock lock(all.mutex);
  if (all.events() >= kMostEvents) return;
  Thread& thread = this_thread(all);
  thread.open_spans.push_back(all.recording.spans.size());
  all.recording.spans.push_back({std::string(name.substr(0, kMostTextBytes)),
                                 std::string(details.substr(0, kMostTextBytes)), thread.number});
  all.recording.spans.back().start = now();
}

void end_span() {
  if (!is_profiling()) return;
  const std::int64_t end = now();
  Recorder& all = recorder();
  const std::scoped_lock lock(all.mutex);
  std::vector<std::size_t>& open = this_thread(all).open_spans;
  if (open.empty()) return;
  all.recording.spans[open.back()].end = end;
  open.pop_back();
}

void report_allocated(std::uint64_t bytes) {
  if (!is_profiling()) return;
  Recorder& all = recorder();
  const std::scoped_lock lock(all.mutex);
  if (all.with_memory && all.events() < kMostEvents) all.recording.levels.push_back({now(), bytes});
}

bool add_profiler(std::function<void(bool)> toggle) {
  recorder().profilers.push_back(std::move(toggle));
  return true;
}

Recording detail::record(const Body& body, std::uint64_t iterations, bool with_memory) {
  Recorder& all = recorder();
  {
    const std::scoped_lock lock(all.mutex);
    all.recording = {};
    // Growing a list would be charged to the operator that is running.
    all.recording.spans.reserve(kMostEvents / 4);
    all.recording.marks.reserve(std::min<std::uint64_t>(2 * iterations, kMostEvents));
    all.with_memory = with_memory;
    ++all.round;
    all.threads = 0;
    this_thread(all);
  }
  try {
    switch_to(Profiling::on);
    for (; iterations > 0 && events_so_far() < kMostEvents / 4; --iterations) body.once(mark);
  } catch (...) {
    switch_to(Profiling::off);
    throw;
  }
  switch_to(Profiling::off);
  const std::scoped_lock lock(all.mutex);
  ++all.round;  // A span that is still open must not end in what is moved out here.
  if (all.events() >= kMostEvents) {
    throw std::length_error("an iteration has too many spans and allocations to record (the limit is " +
                            std::to_string(kMostEvents) + "); mark larger parts of it");
  }
  return std::move(all.recording);
}

}  // namespace pawl::sdk
