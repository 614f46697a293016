#include "runner/profiles/recording.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/text/text.h"
#include "overhead/functions.h"

namespace pawl::runner {
namespace {

constexpr const char* kOutside = "(outside operators)";
constexpr const char* kOthers = "(other operators)";
constexpr std::size_t kMostNameBytes = 200;

std::int64_t whole_number(const JsonValue& value) {
  constexpr double kLargest = 2e18;  // Below this, no difference of two numbers overflows.
  if (!(std::abs(value.number()) < kLargest)) value.fail("expected a number within ±2e18");
  return std::llround(value.number());
}

Period read_period(const JsonValue& object) {
  const Period period{whole_number(object.at("start")), whole_number(object.at("end"))};
  if (period.end < period.start) object.fail("it ends before it starts");
  return period;
}

// Makes the earliest event time zero. Preparation, and the first level of memory, may come before the first
// iteration.
void start_at_zero(ProfileRecording& recording) {
  std::int64_t zero = recording.iterations.front().start;
  for (const ProfileSpan& span : recording.spans) zero = std::min(zero, span.start);
  for (const MemoryLevel& level : recording.allocated) zero = std::min(zero, level.time);
  const auto shift = [&](Period& period) { period = {period.start - zero, period.end - zero}; };
  std::ranges::for_each(recording.iterations, shift);
  std::ranges::for_each(recording.spans, shift);
  for (MemoryLevel& level : recording.allocated) level.time -= zero;
}

// Sorts the spans, and returns their own times. A span that outlasts the one around it, as a coroutine's may,
// is cut to fit.
std::vector<OwnTime> nest(std::vector<ProfileSpan>& spans) {
  std::ranges::stable_sort(spans, [](const ProfileSpan& left, const ProfileSpan& right) {
    return std::tie(left.thread, left.start, right.end) < std::tie(right.thread, right.start, left.end);
  });
  std::vector<OwnTime> own_times;
  std::vector<std::size_t> open;
  std::int64_t reached = 0;
  const auto advance_to = [&](std::int64_t time) {
    if (!open.empty() && time > reached) own_times.push_back({{reached, time}, open.back()});
    reached = time;
  };
  const auto close = [&] {
    advance_to(spans[open.back()].end);
    open.pop_back();
  };
  for (std::size_t i = 0; i < spans.size(); ++i) {
    ProfileSpan& span = spans[i];
    while (!open.empty() &&
           (spans[open.back()].thread != span.thread || spans[open.back()].end <= span.start))
      close();
    if (!open.empty()) span.end = std::min(span.end, spans[open.back()].end);
    advance_to(span.start);
    open.push_back(i);
  }
  while (!open.empty()) close();
  return own_times;
}

void merge_cheapest(OperatorTimes& times) {
  if (times.size() <= overhead::kMostListedFunctions) return;
  FunctionCost others{kOthers};
  for (; times.size() >= overhead::kMostListedFunctions; times.pop_back()) others.cost += times.back().cost;
  times.push_back(others);
}

}  // namespace

ProfileRecording ProfileRecording::read(const JsonValue& reply) {
  ProfileRecording recording{.trace = reply.text_at("trace")};
  for (const JsonValue& item : reply.items_at("iterations")) {
    const Period iteration = read_period(item);
    if (!recording.iterations.empty() && iteration.start < recording.iterations.back().end)
      item.fail("it starts before the one before it ends");
    recording.iterations.push_back(iteration);
  }
  if (recording.iterations.empty()) reply.fail("it has no iterations");
  for (const JsonValue& item : reply.items_at("spans")) {
    const std::optional<JsonValue> thread = item.find("thread");
    recording.spans.push_back({read_period(item), shorten(item.at("name").text(), kMostNameBytes),
                               item.text_at("details"), thread ? whole_number(*thread) : 0});
    if (recording.spans.back().thread < 0) item.fail("threads are numbered from 0");
  }
  for (const JsonValue& item : reply.items_at("allocated"))
    recording.allocated.push_back({whole_number(item.at("time")), whole_number(item.at("bytes"))});
  std::ranges::stable_sort(recording.allocated, {}, &MemoryLevel::time);
  start_at_zero(recording);
  recording.own_times = nest(recording.spans);
  return recording;
}

std::string ProfileRecording::operator_at(std::int64_t time) const {
  const auto own = std::partition_point(own_times.begin(), own_times.end(), [&](const OwnTime& part) {
    return spans[part.span].thread == 0 && part.end <= time;
  });
  const bool covers = own != own_times.end() && spans[own->span].thread == 0 && own->start <= time;
  return covers ? spans[own->span].name : "";
}

const MemoryLevel& ProfileRecording::peak() const {
  return *std::ranges::max_element(allocated, {}, &MemoryLevel::bytes);
}

OperatorTimes ProfileRecording::operator_times() const {
  std::vector<OperatorTimes> repeats;
  bool has_operators = false;
  for (const Period& iteration : iterations) {
    OperatorTimes& times = repeats.emplace_back();
    std::int64_t outside = iteration.end - iteration.start;
    for (const OwnTime& own : own_times) {
      const std::int64_t time = std::min(own.end, iteration.end) - std::max(own.start, iteration.start);
      if (time <= 0) continue;
      times.push_back({.name = spans[own.span].name, .cost = static_cast<double>(time)});
      if (spans[own.span].thread == 0) outside -= time;
      has_operators = true;
    }
    times.push_back({.name = kOutside, .cost = static_cast<double>(outside)});
  }
  if (!has_operators) return {};
  OperatorTimes medians = median_times(repeats);
  merge_cheapest(medians);
  return medians;
}

}  // namespace pawl::runner
