// The worker's side of the protocol in docs/formats.md.
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <pawl/benchmark.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <thread>

#include "sdk/src/counting.h"
#include "sdk/src/memory.h"
#include "sdk/src/probing.h"
#include "sdk/src/recorder.h"
#include "sdk/src/registry.h"
#include "sdk/src/session.h"

namespace pawl::sdk {
namespace {

using namespace detail;
using nlohmann::json;

constexpr int kProtocolVersion = 1;

class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) { fcntl(descriptor, F_SETFD, FD_CLOEXEC); }

  // pawl sends one request and waits, so a read never takes part of the next. With pawl gone there
  // is nothing left to do.
  [[nodiscard]] json receive() const {
    std::string line;
    while (!line.ends_with('\n')) {
      std::array<char, 4096> block;
      const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor_, block.data(), block.size()));
      if (count <= 0) std::_Exit(EXIT_SUCCESS);
      line.append(block.data(), count);
    }
    json request = json::parse(line, nullptr, false);
    if (request.contains("request") && request["request"].is_string()) return request;
    // A malformed request is answered like any that this worker does not know.
    return {{"request", "(malformed)"}};
  }

  void send(const json& reply) const {
    const std::string line = reply.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
    for (std::size_t sent = 0; sent < line.size();) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, line.data() + sent, line.size() - sent));
      if (count <= 0) std::_Exit(EXIT_FAILURE);
      sent += count;
    }
  }

 private:
  int descriptor_;
};

json texts_of(const std::vector<Value>& values) {
  json texts = json::array();
  for (const Value& value : values) texts.push_back(value.text);
  return texts;
}

json describe(const Definition& benchmark) {
  json description{
      {"name", benchmark.name},         {"version", benchmark.version},
      {"tags", benchmark.tags},         {"options", benchmark.options},
      {"baseline", benchmark.baseline}, {"measure", benchmark.counts_instructions ? "instructions" : "time"}};
  if (benchmark.bandwidth_limit) description["bandwidth_limit"] = *benchmark.bandwidth_limit;
  for (const auto& [parameter, allowed] : benchmark.choices)
    description["choices"][parameter] = texts_of(allowed);
  for (const TaggedGrid& grid : benchmark.grids) {
    json axes = json::array();
    for (const Axis& axis : grid.axes)
      axes.push_back({{"name", axis.name}, {"values", texts_of(axis.values)}});
    description["grids"].push_back({{"axes", axes}, {"tags", grid.tags}});
  }
  return description;
}

json describe(const GpuReport& report) {
  if (!report.problem.empty()) return {{"problem", report.problem}};
  json devices = json::array();
  for (const ListedGpu& gpu : report.devices) {
    devices.push_back({{"model", gpu.model}, {"memory", gpu.memory}});
    if (!gpu.mig.empty()) devices.back()["mig"] = gpu.mig;
  }
  return {{"driver", report.driver}, {"devices", devices}};
}

json listing() {
  json reply{{"pawl", kProtocolVersion}, {"counts_all_threads", true}, {"benchmarks", json::array()}};
  reply["toolchain"]["libc"] = std::string("glibc ") + gnu_get_libc_version();
  if (registry().find_gpus) reply["cuda"] = describe(registry().find_gpus());
  for (const auto& [name, version] : registry().toolchain) {
    if (const std::string text = version(); !text.empty()) reply["toolchain"][name] = text;
  }
  for (const Definition& benchmark : registry().benchmarks)
    reply["benchmarks"].push_back(describe(benchmark));
  return reply;
}

json check(const Session& session, const Body& body) {
  // A sample on a device may run its iteration again.
  if (session.device) {
    body.once([] {});
  } else {
    body.time(1);
  }
  json metrics = json::object();
  const bool has_own = std::any_of(session.metrics.begin(), session.metrics.end(),
                                   [](const CustomMetric& metric) { return metric.name == "peak_memory"; });
  // Under Valgrind the resident size is mostly Valgrind's.
  if (session.counted_bytes || !(session.counting || has_own)) {
    const bool exact = static_cast<bool>(session.counted_bytes);
    const double bytes = exact            ? static_cast<double>(session.counted_bytes())
                         : session.device ? session.device->used_memory()
                                          : peak_resident_memory();
    metrics["peak_memory"] = {{"unit", "bytes"}, {"better", "lower"}, {"value", bytes}, {"exact", exact}};
  }
  if (session.error) {
    metrics["error"] = {
        {"unit", "ratio"}, {"better", "lower"}, {"value", session.error()}, {"bound", session.error_bound}};
  }
  return {{"metrics", metrics}};
}

json outputs(const Session& session, const json& request) {
  const Numbers numbers = session.output();
  const std::vector<double>& values = numbers.values;
  std::ofstream(request.at("file").get<std::string>(), std::ios::binary)
      .write(reinterpret_cast<const char*>(values.data()),
             static_cast<std::streamsize>(values.size() * sizeof(double)));
  const auto non_finite = std::ranges::count_if(values, [](double value) { return !std::isfinite(value); });
  const json array{{"name", "output"},
                   {"shape", json::array({values.size()})},
                   {"step", 1},
                   {"bound", numbers.bound},
                   {"non_finite", non_finite}};
  return {{"arrays", json::array({array})}, {"inputs", session.inputs}};
}

std::string label_of(const json& request) {
  std::string params;
  for (const auto& param : request.at("params").items())
    params += (params.empty() ? "[" : ",") + param.key() + '=' + param.value().get<std::string>();
  return request.at("name").get<std::string>() + params + (params.empty() ? "" : "]");
}

json summary(const Session& session, const json& request) {
  json reply{{"metrics", json::object()}};
  if (session.bytes) reply["bytes"] = *session.bytes;
  if (session.flops) reply["flops"] = *session.flops;
  const std::string warning = session.device ? session.device->warning(label_of(request)) : "";
  if (!warning.empty()) reply["warning"] = warning;
  for (const CustomMetric& metric : session.metrics) {
    reply["metrics"][metric.name] = {
        {"unit", metric.unit},
        {"better", metric.higher_is_better.value_or(metric.unit == "dB") ? "higher" : "lower"},
        {"value", metric.value},
        {"exact", metric.exact}};
    if (metric.tolerance) reply["metrics"][metric.name]["tolerance"] = *metric.tolerance;
    if (metric.derived) reply["metrics"][metric.name]["derived"] = true;
  }
  return reply;
}

std::uint64_t iterations_of(const json& request) {
  const json& iterations = request.at("iterations");
  if (!iterations.is_number_unsigned())
    throw std::invalid_argument("the request's 'iterations' must be a whole number from 0 up");
  return iterations.get<std::uint64_t>();
}

json profile(const Body& body, const json& request) {
  Recording recording;
  try {
    recording = record(body, iterations_of(request), request.value("memory", false));
  } catch (const std::exception& error) {
    return {{"problem", error.what()}};
  }
  json reply{{"iterations", json::array()}};
  if (recording.marks.empty()) return reply;
  const std::int64_t zero = recording.marks.front();
  for (std::size_t i = 0; i < recording.marks.size(); i += 2)
    reply["iterations"].push_back(
        {{"start", recording.marks[i] - zero}, {"end", recording.marks[i + 1] - zero}});
  for (const RecordedSpan& span : recording.spans) {
    if (!span.end) continue;
    reply["spans"].push_back({{"name", span.name},
                              {"details", span.details},
                              {"thread", span.thread},
                              {"start", span.start - zero},
                              {"end", *span.end - zero}});
  }
  for (const RecordedLevel& level : recording.levels)
    reply["allocated"].push_back({{"time", level.time - zero}, {"bytes", level.bytes}});
  return reply;
}

// Reports the host's memory or the device's, whichever has less room for a second worker.
json memory(const Session& session) {
  Room room{peak_resident_memory(), available_memory()};
  if (session.device) {
    const Room other = session.device->room();
    if (other.available / other.used < room.available / room.used) room = other;
  }
  return {{"resident", room.used}, {"available", room.available}};
}

json answer(const Session& session, const Body& body, const json& request) {
  const std::string kind = request.at("request");
  if (kind == "sample") return {{"ns", body.time(iterations_of(request)).count()}};
  if (kind == "check") return check(session, body);
  if (kind == "outputs" && session.output) return outputs(session, request);
  if (kind == "memory") return memory(session);
  if (kind == "profile") return profile(body, request);
  if (kind == "probe") {
    probe(body, std::chrono::duration<double>(request.value("seconds", 0.0)), request.value("heap", false));
    return json::object();
  }
  if (kind != "count") return {{"unsupported", kind}};
  const std::uint64_t iterations = request.contains("iterations") ? iterations_of(request) : 1;
  count_iterations(body, iterations);
  return {{"iterations", iterations}};
}

void serve_case(const Channel& channel, const Session& session, const Body& body) {
  for (json reply{{"operators", session.times_operators}, {"outputs", static_cast<bool>(session.output)}};;) {
    if (session.device) session.device->end_turn();
    channel.send(reply);
    const json request = channel.receive();
    if (session.device) session.device->begin_turn();
    if (request.at("request") == "finish") return;
    reply = answer(session, body, request);
  }
}

// A case with only exact metrics, such as a file's size, has nothing to time.
bool has_only_exact_metrics(const Session& session) {
  return !session.metrics.empty() && std::all_of(session.metrics.begin(), session.metrics.end(),
                                                 [](const CustomMetric& metric) { return metric.exact; });
}

bool is_counted(const json& request) { return request.value("measure", json()) == "instructions"; }

json run_case(const Channel& channel, const json& request) {
  const auto& benchmarks = registry().benchmarks;
  const auto benchmark = std::find_if(benchmarks.begin(), benchmarks.end(), [&](const Definition& known) {
    return request.contains("name") && request["name"] == known.name;
  });
  if (benchmark == benchmarks.end()) return {{"failed", "the worker has no such benchmark"}};
  try {
    Session session{.params = benchmark->options};
    session.counting = is_counted(request);
    Session::running = &session;
    for (const auto& param : request.at("params").items()) session.params[param.key()] = param.value();
    session.serve = [&](const Body& body) { serve_case(channel, session, body); };
    State state(session);
    benchmark->function(state);
    if (!session.measured && !has_only_exact_metrics(session))
      return {{"failed", "the benchmark returned without calling state.measure()"}};
    json reply = summary(session, request);
    if (!session.measured) reply["finished"] = true;
    return reply;
  } catch (const Skipped& skipped) {
    return {{"skipped", skipped.reason}};
  } catch (const std::bad_alloc&) {
    return {{"failed", "out of memory"}};
  } catch (const std::exception& error) {
    return {{"failed", error.what()}};
  } catch (...) {
    return {{"failed", "the benchmark threw something that is not a std::exception"}};
  }
}

void prepare(const Channel& channel, const json& request) {
  if (!is_counted(request)) return channel.send(run_case(channel, request));
  // The main thread's stack moves with the environment's size, and string routines take other paths
  // at other alignments. A new thread has a stack and a heap arena that never move.
  std::thread([&] { channel.send(run_case(channel, request)); }).join();
}

int explain_usage() {
  std::fputs(
      "This program is a pawl worker. Name it in pawl.yml (benchmarks: [{worker: PATH}]) and run `pawl "
      "run`.\n"
      "Its benchmarks:\n",
      stderr);
  for (const Definition& benchmark : registry().benchmarks)
    std::fprintf(stderr, "  %s\n", benchmark.name.c_str());
  return 2;
}

}  // namespace

int run_worker() {
  const char* descriptor = std::getenv("PAWL_WORKER_FD");
  if (descriptor == nullptr) return explain_usage();
  const Channel channel(static_cast<int>(std::strtol(descriptor, nullptr, 10)));
  // If memory runs out, the kernel should end this process and not pawl.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // What a benchmark printed just before a crash is the best clue to it.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (json request = channel.receive(); request.at("request") != "quit"; request = channel.receive()) {
    if (request.at("request") == "list") {
      channel.send(listing());
    } else if (request.at("request") == "prepare") {
      prepare(channel, request);
    } else {
      channel.send({{"unsupported", request.at("request")}});
    }
  }
  return EXIT_SUCCESS;
}

}  // namespace pawl::sdk
