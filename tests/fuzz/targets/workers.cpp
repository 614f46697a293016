// Both sides of the worker protocol.
#include <nlohmann/json.hpp>

#include "core/io/limits.h"
#include "core/results/result_file.h"
#include "runner/plan/catalog.h"
#include "runner/profiles/formats.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/targets/requests.h"

namespace pawl::fuzz {
namespace {

void read_listing(const std::string& bytes) {
  runner::Catalog catalog;
  try {
    catalog = runner::read_catalog(JsonValue::parse(bytes, kInput));
  } catch (const InputError& error) {
    // pawl adds the worker's name to such an error, so the target adds the input's.
    throw InputError(kInput, error.what());
  }
  std::size_t cases = 0;
  for (const runner::Benchmark& benchmark : catalog.benchmarks) {
    require(catalog.find(benchmark.name) == &benchmark, "each benchmark has a name of its own");
    cases += benchmark.cases.size();
    if (benchmark.cases.empty()) continue;
    const CaseId baseline = benchmark.baseline_of(benchmark.cases.back());
    require(benchmark.baseline_of(baseline) == baseline, "a baseline is its own");
  }
  require(cases <= limits::kCases, "a listing is within the limit");
  for (const GpuIdentity& gpu : catalog.cuda.devices) require(!gpu.key().empty(), "a GPU has a key");
}

void read_metrics(const std::string& bytes) {
  CaseResult result{.id = {"case"}};
  for (const auto& [name, metric] : JsonValue::parse(bytes, kInput).at("metrics").members())
    result.metrics[name] = read_metric(metric);
  const std::string written = result_file_text(Run{.results = {result}});
  const auto read = [](const std::string& own) { return read_result_file(JsonValue::parse(own, kInput)); };
  require_equal(result_file_text(read_back(written, read)), written, "a worker's metrics read back the same");
}

void read_recording(const std::string& bytes) {
  const runner::ProfileRecording recording = runner::ProfileRecording::read(JsonValue::parse(bytes, kInput));
  for (const FunctionCost& time : recording.operator_times()) require(time.cost >= 0, "no time is negative");
  require(nlohmann::json::accept(runner::chrome_trace(recording, {"case"})), "a trace is JSON");
  if (recording.allocated.empty()) return;
  require(nlohmann::json::accept(runner::memory_timeline(recording, {"case"})), "a timeline is JSON");
  require(!runner::memory_picture(recording, {"case"}).empty(), "memory can be drawn");
}

}  // namespace

Parsers workers_parsers() {
  return {{'l', read_listing}, {'m', read_metrics}, {'p', read_recording}, {'w', serve_requests}};
}

}  // namespace pawl::fuzz
