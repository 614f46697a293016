// Writes a recording in Chrome's Trace Event Format, in its object form.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "runner/profiles/formats.h"

namespace pawl::runner {
namespace {

using Json = nlohmann::ordered_json;

// Viewers take 0 for the kernel's idle task, so ids start at 1. Iterations have a track of their own, as
// a span need not lie inside one.
constexpr int kProcess = 1;
constexpr std::int64_t kIterationTrack = 1;
constexpr std::int64_t kFirstThreadTrack = 2;

double microseconds(std::int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }

Json event(const char* phase, const std::string& name, std::int64_t track, std::int64_t time) {
  return {{"ph", phase}, {"name", name}, {"pid", kProcess}, {"tid", track}, {"ts", microseconds(time)}};
}

Json label(const char* kind, std::int64_t track, const std::string& text) {
  Json metadata = event("M", kind, track, 0);
  metadata["args"]["name"] = text;
  return metadata;
}

Json slice(const char* category, const std::string& name, std::int64_t track, const Period& period) {
  Json complete = event("X", name, track, period.start);
  complete["dur"] = microseconds(period.end - period.start);
  complete["cat"] = category;
  return complete;
}

}  // namespace

std::string chrome_trace(const ProfileRecording& recording, const CaseId& id) {
  std::string text = "{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n" +
                     dump_json(label("process_name", kIterationTrack, id.label()));
  const auto add = [&](const Json& item) { text += ",\n" + dump_json(item); };
  add(label("thread_name", kIterationTrack, "iterations"));
  for (const Period& iteration : recording.iterations)
    add(slice("iteration", "iteration", kIterationTrack, iteration));
  std::int64_t named_thread = -1;
  for (const ProfileSpan& span : recording.spans) {
    const std::int64_t track = kFirstThreadTrack + span.thread;
    if (std::exchange(named_thread, span.thread) != span.thread)
      add(label("thread_name", track,
                span.thread == 0 ? "operators" : fmt::format("thread {}", span.thread)));
    Json complete = slice("operator", span.name, track, span);
    if (!span.details.empty()) complete["args"]["details"] = span.details;
    add(complete);
  }
  for (const MemoryLevel& level : recording.allocated) {
    Json counter = event("C", "allocated", kIterationTrack, level.time);
    counter["args"]["bytes"] = level.bytes;
    add(counter);
  }
  return text + "\n]}\n";
}

}  // namespace pawl::runner
