// Adapts a program written with Google Benchmark, by driving it through its own flags.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/process/secrets.h"
#include "core/text/json.h"
#include "core/text/text.h"
#include "overhead/callgrind.h"
#include "preload/probe.h"
#include "runner/adapters/adapter.h"
#include "runner/formats/formats.h"
#include "runner/measure/results.h"
#include "runner/measure/worker.h"

namespace pawl::runner {
namespace {

// The library calls these two functions around each measured loop. Neither has been inlined since version
// 1.5.
struct Hook {
  const char* symbol;
  const char* name;
};
constexpr Hook kStart{"_ZN9benchmark5State16StartKeepRunningEv", "benchmark::State::StartKeepRunning()"};
constexpr Hook kFinish{"_ZN9benchmark5State17FinishKeepRunningEv", "benchmark::State::FinishKeepRunning()"};

// A length that the source sets wins over the flags, and shows in the case's name.
bool has_own_length(const std::string& name) {
  return any_glob_matches({"*/min_time:*", "*/iterations:*"}, name);
}

bool has_several_threads(const std::string& name) {
  return name.find("/threads:") != npos && !name.ends_with("/threads:1");
}

bool runs_loop_once(const std::string& name) {
  return !has_own_length(name) && !any_glob_matches({"*/min_warmup_time:*", "*/repeats:*"}, name) &&
         !has_several_threads(name);
}

Command with_flags(Command command, const std::vector<std::string>& flags) {
  command.arguments.insert(command.arguments.end(), flags.begin(), flags.end());
  return command;
}

std::vector<CaseResult> results_in(const fs::path& file) {
  try {
    return read_one_run(read_text(file), "its results").results;
  } catch (const InputError&) {
    return {};
  }
}

// The library selects by name only, so all cases of one name run. Returns this case's index among them.
std::size_t place_among_namesakes(const PlannedCase& planned) {
  const auto occurrence = planned.empty_result.id.params.find("occurrence");
  return occurrence == planned.empty_result.id.params.end()
             ? 0
             : parse_integer(occurrence->second).value_or(1) - 1;
}

class GoogleBenchmark final : public TracingAdapter {
 public:
  explicit GoogleBenchmark(bool takes_iterations) : takes_iterations_(takes_iterations) {}

  [[nodiscard]] bool may_take_turns() const override { return true; }

  [[nodiscard]] Launch launch(const PlannedCase& planned, const Stretch& stretch) const override {
    const auto folder = std::make_shared<const TemporaryFolder>();
    const fs::path file = folder->path() / "results.json";
    Stretch own = stretch;
    if (has_own_length(planned.key())) own.repetitions = 1;
    return {with_flags(planned.worker_command(), flags_for({&planned}, own, file)), planned.timeout,
            KeepOutput::tail, Timer::programs, [planned, folder, file](const Output& output) {
              const std::vector<CaseResult> results = results_in(file);
              const std::size_t place = results.size() > 1 ? place_among_namesakes(planned) : 0;
              return CommandRun{{.results = {result_for(
                                     planned, place < results.size() ? &results[place] : nullptr, output)}}};
            }};
  }

  [[nodiscard]] CaseResult count(const PlannedCase& planned,
                                 const std::optional<fs::path>& profile_folder) const override {
    CaseResult result = launch(planned, {.iterations = 1}).run_alone().run.results.front();
    result.metrics.clear();
    if (result.status != Status::ok) return result;
    if (has_several_threads(planned.key()))
      return skipped(result, "the loops of several threads cannot be counted apart from their set-up");
    auto [count, profile] = count_loop(planned, 1);
    if (const int iterations = iterations_to_count(count.value);
        iterations > 1 && takes_iterations_ && !has_own_length(planned.key()))
      std::tie(count, profile) = count_loop(planned, iterations);
    result.metrics["instructions"] = std::move(count);
    if (profile_folder)
      write_file(*profile_folder / profile_name(result.id), SecretMask::own().name(profile));
    return result;
  }

  [[nodiscard]] overhead::Probed probe(const PlannedCase& planned,
                                       const ProbeRequest& request) const override {
    const auto run = [&](int work, const Stretch& stretch) {
      const TemporaryFolder folder;
      Launch probed = launch(planned, stretch);
      probed.command = under_probe(probed.command, folder.path());
      probed.command.environment[probe::kClockedVariable] = std::to_string(work);
      const CaseResult result = probed.run_alone().run.results.front();
      if (result.status != Status::ok) throw CaseEnded(result.status, result.reason);
      return overhead::take_probe_log(folder.path(), planned.catalog->command.folder);
    };
    overhead::Probed probed;
    if (request.iterations() > 0) probed = run(probe::kSampleTime, {request.time, request.iterations()});
    if (request.with_heap && runs_loop_once(planned.key()))
      probed.heap = run(probe::kCountHeap | probe::kTraceHeap, {.iterations = 1}).heap;
    return probed;
  }

  [[nodiscard]] overhead::Traces trace(const std::vector<const PlannedCase*>& cases,
                                       const overhead::TraceRequest& request) const override {
    // std::regex overflows its stack on a much longer filter.
    constexpr std::size_t kMostAtOnce = 200;
    std::vector<const PlannedCase*> plain = cases;
    std::erase_if(plain, [](const PlannedCase* planned) { return !runs_loop_once(planned->key()); });
    overhead::Traces traces;
    for (auto first = plain.begin(); first != plain.end();) {
      const auto last = first + std::min<std::ptrdiff_t>(kMostAtOnce, plain.end() - first);
      traces.merge(trace_together({std::exchange(first, last), last}, request));
    }
    return traces;
  }

 private:
  [[nodiscard]] std::vector<std::string> flags_for(const std::vector<const PlannedCase*>& cases,
                                                   const Stretch& stretch, const fs::path& file) const {
    std::vector<std::string> names;
    names.reserve(cases.size());
    for (const PlannedCase* planned : cases) names.push_back(literal_regex(planned->key()));
    const std::string length =
        takes_iterations_ && stretch.iterations > 0
            ? fmt::format("{}x", stretch.iterations)
            : fmt::format("{:.6f}{}", stretch.time.count(), takes_iterations_ ? "s" : "");
    return {fmt::format("--benchmark_filter=^({})$", join(names, "|")),
            "--benchmark_min_time=" + length,
            fmt::format("--benchmark_repetitions={}", stretch.repetitions),
            "--benchmark_enable_random_interleaving=false",
            "--benchmark_out_format=json",
            "--benchmark_out=" + file.string()};
  }

  // Runs the cases under callgrind. Returns the profiles of what ran between the hooks, in order, and the
  // program's own report.
  [[nodiscard]] std::pair<std::vector<std::string>, std::string> run_hooked(
      const std::vector<const PlannedCase*>& cases, int iterations, const std::vector<std::string>& options,
      Seconds limit) const {
    const overhead::CallgrindRun callgrind;
    const TemporaryFolder folder;
    const fs::path file = folder.path() / "results.json";
    Command command =
        with_flags(cases.front()->catalog->command,
                   flags_for(cases, {.iterations = static_cast<std::uint64_t>(iterations)}, file));
    // A library function's first call would otherwise count the loader's search for it.
    command.environment["LD_BIND_NOW"] = "1";
    const Output output = capture(callgrind.wrap(std::move(command), options), limit, KeepOutput::tail);
    if (!output.exit.ok()) {
      throw CaseEnded(output.exit.timed_out ? Status::timeout : Status::failed,
                      with_last_output("under Valgrind, the program " + output.exit.describe(), output.err));
    }
    return {callgrind.requested_profiles(), read_text(file)};
  }

  // A loop that pauses its timing is dumped in parts, which are joined. A loop whose length the source sets
  // runs several times, and the last time counts.
  [[nodiscard]] std::pair<Metric, std::string> count_loop(const PlannedCase& planned, int iterations) const {
    const std::string finish = fmt::format("--dump-before={}", kFinish.name);
    const auto [profiles, report] = run_hooked(
        {&planned}, iterations,
        {fmt::format("--zero-before={}", kStart.name), finish,
         "--zero-before=benchmark::State::ResumeTiming()", "--dump-before=benchmark::State::PauseTiming()"},
        planned.timeout);
    std::string loop;
    std::string parts;
    for (const std::string& profile : profiles) {
      parts += profile + "\n";
      if (profile.find(finish) != npos) loop = std::exchange(parts, "");
    }
    if (loop.empty())
      throw CaseEnded(Status::failed,
                      "callgrind did not find Google Benchmark's functions; do not strip the program");
    const double counted = JsonValue::parse(report, "its results")
                               .at("benchmarks")
                               .items()
                               .at(0)
                               .number_at("iterations")
                               .value_or(1);
    const std::vector<std::string> timers{"benchmark::State::*", "benchmark::*CPUUsage*", "*clock_gettime*",
                                          "std::chrono::*::now()"};
    return {instructions_per_iteration(loop, counted, planned.catalog->command.folder, timers), loop};
  }

  [[nodiscard]] overhead::Traces trace_together(const std::vector<const PlannedCase*>& cases,
                                                overhead::TraceRequest request) const {
    if (!takes_iterations_) request.iterations = 1;
    std::vector<std::string> options = overhead::trace_options(request);
    options.insert(options.end(), {fmt::format("--zero-before={}", kStart.symbol),
                                   fmt::format("--dump-before={}", kFinish.symbol)});
    const auto [profiles, report] = run_hooked(cases, request.iterations, options, cases.front()->timeout);
    const std::vector<JsonValue> rows = JsonValue::parse(report, "its results").at("benchmarks").items();
    // A memory manager, or two cases with one name, make more loops than there are cases, and then no profile
    // can be matched to its case.
    if (profiles.size() != cases.size() || rows.size() != cases.size()) return {};
    std::map<std::string, CaseId> ids;
    for (const PlannedCase* planned : cases) ids[planned->key()] = planned->empty_result.id;
    overhead::Traces traces;
    for (std::size_t place = 0; place < rows.size(); ++place) {
      if (const auto id = ids.find(rows[place].text_at("name")); id != ids.end())
        traces[id->second] = overhead::read_trace(profiles[place], request);
    }
    return traces;
  }

  bool takes_iterations_;  // --benchmark_min_time takes a number of iterations from version 1.8 on.
};

std::vector<std::string> printed_by(const Command& program, const std::vector<std::string>& flags) {
  const Output output = capture(with_flags(program, flags), kTimeToListHarness);
  if (!output.exit.ok())
    throw UnlistedWorker(program.arguments.front(),
                         with_last_output("the program " + output.exit.describe(), output.err), "");
  return non_empty_lines(valid_utf8(output.out));
}

}  // namespace

Catalog list_google_benchmark(const Command& program) {
  const Output help = capture(with_flags(program, {"--help"}), kTimeToListHarness);
  const std::vector<std::string> listing{"--benchmark_list_tests=true", "--benchmark_format=console"};
  std::vector<std::string> names = printed_by(program, listing);
  // The lines that `main` prints by itself are no cases. A listing that selects nothing shows which they are.
  for (const std::string& line : printed_by(with_flags(program, listing), {"--benchmark_filter=^$"}))
    std::erase(names, line);

  nlohmann::ordered_json rows = nlohmann::ordered_json::array();
  for (const std::string& name : names)
    rows.push_back(
        {{"name", name}, {"family_index", rows.size()}, {"run_type", "iteration"}, {"real_time", 1}});
  Catalog catalog{.command = program, .missing = names.empty() ? "it lists none" : ""};
  catalog.adapter = std::make_shared<GoogleBenchmark>((help.out + help.err).find("<integer>x") != npos);
  if (!names.empty()) add_cases_named_by(dump_json({{"benchmarks", rows}}), names, catalog);
  return catalog;
}

}  // namespace pawl::runner
