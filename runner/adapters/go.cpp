// Adapts Go's benchmarks, each of which runs from its package's test program.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/results/harness_ids.h"
#include "core/results/units.h"
#include "core/text/text.h"
#include "overhead/symbols.h"
#include "runner/adapters/adapter.h"
#include "runner/formats/case_list.h"
#include "runner/formats/formats.h"
#include "runner/measure/process_watch.h"
#include "runner/measure/worker.h"

namespace pawl::runner {
namespace {

// Go matches each level of a name by itself.
std::string pattern_of(const std::string& name) {
  std::vector<std::string> levels = split(name, '/');
  for (std::string& level : levels) level = "^" + literal_regex(level) + "$";
  return join(levels, "/");
}

// Only with -test.v does a program name the benchmarks that it skips.
Command running(Command program, const std::string& name, const std::string& length, int repetitions) {
  program.arguments.insert(program.arguments.end(),
                           {"-test.run=^$", "-test.v", "-test.benchmem", "-test.bench=" + pattern_of(name),
                            "-test.benchtime=" + length, fmt::format("-test.count={}", repetitions)});
  return program;
}

// The program names its package only once a benchmark has a result, so the name is put first here.
std::vector<CaseResult> results_of(const std::string& package, const Output& output) {
  try {
    return read_one_run(
               fmt::format("goos: linux\npkg: {}\n{}\n{}", package,
                           replaced(valid_utf8(output.out), "pkg: " + package, ""), valid_utf8(output.err)),
               "its output")
        .results;
  } catch (const InputError&) {
    return {};
  }
}

struct GoPackage {
  std::string name;
  Command program;
};

// A Go program is static, so the preloaded library cannot see its files, and Go's own test log is read
// instead.
void log_files(const GoPackage& package, const fs::path& log, const FileWatch& files) {
  if (!fs::exists(log)) return;
  const fs::path& folder = package.program.folder;
  files.add(FileUse::ran, package.program.arguments.front());
  for (const std::string& line : non_empty_lines(read_text(log))) {
    if (line.starts_with("open ")) files.add(FileUse::read, folder / line.substr(5));
  }
}

// The test log begins only after the package's own start-up, which may read any of the package's data.
void log_package_data(const fs::path& folder, const FileWatch& files) {
  for (const std::string& name : sibling_files({}, folder)) {
    if (!any_glob_matches({"*.go", "go.*", "*.md", ".*", "pawl*.yml"}, name))
      files.add(FileUse::read, folder / name);
  }
  std::error_code absent;
  for (const fs::path& file : fs::recursive_directory_iterator(folder / "testdata", absent))
    files.add(FileUse::read, file);
}

struct GoCase {
  CaseId id;
  std::string name;
  Seconds first_call{};
  bool has_failed = false;
};

Seconds time_of(const CaseResult& result) {
  const auto time = result.metrics.find("time");
  return Seconds(time == result.metrics.end()
                     ? 0
                     : time->second.value * conversion_factor(time->second.unit, "s").value_or(0));
}

// Returns how long a case must run for its set-up not to matter. Set-up with no ResetTimer after it is part
// of the time, and Go's own default spreads it over a second.
Seconds stretch_that_dilutes_set_up(const GoPackage& package, const GoCase& found) {
  constexpr double kDilution = 30;
  if (found.first_call < Seconds(0.0003) || found.first_call > Seconds(0.3)) return {};
  const auto call_among = [&](const char* iterations) {
    const std::vector<CaseResult> results = results_of(
        package.name, capture(running(package.program, found.name, iterations, 1), kTimeToListHarness));
    return results.empty() ? Seconds() : time_of(results.front());
  };
  const Seconds among_two = call_among("2x");
  const Seconds among_eight = call_among("8x");
  // The time per call holds a half of the set-up with two iterations, and an eighth with eight.
  const Seconds set_up = (among_two - among_eight) / (0.5 - 0.125);
  return among_eight < 0.7 * among_two ? std::min(kDilution * set_up, Seconds(1)) : Seconds();
}

// Reads the report of `pprof -traces -lines`. Each stack follows a rule, with its count before its innermost
// frame.
Stacks stacks_in_traces(const std::string& report, const fs::path& root) {
  const overhead::SourceNames sources(root);
  Stacks stacks;
  Stacks::Stack stack;
  double count = 0;
  for (const std::string& line : non_empty_lines(report)) {
    std::vector<std::string_view> words = split_words(line);
    if (line.starts_with("-----")) {
      if (count > 0) stacks.add({stack.rbegin(), stack.rend()}, count);
      stack.clear();
      count = 0;
      continue;
    }
    if (const std::optional<double> number = parse_number(words.front()); number && stack.empty()) {
      count = *number;
      words.erase(words.begin());
    }
    if (words.size() < 2) continue;
    const std::size_t colon = words[1].rfind(':');
    stack.push_back(stacks.index_of({std::string(words[0].substr(words[0].rfind('/') + 1)),
                                     sources.name(std::string(words[1].substr(0, colon))).name,
                                     parse_integer(words[1].substr(colon + 1)).value_or(0)}));
  }
  return stacks;
}

class GoTest final : public Adapter {
 public:
  std::map<CaseId, GoPackage> packages;
  std::map<CaseId, Seconds> least_stretches;

  [[nodiscard]] Seconds least_stretch(const PlannedCase& planned) const override {
    return least_stretches.at(planned.id_for_worker());
  }

  [[nodiscard]] Launch launch(const PlannedCase& planned, const Stretch& stretch) const override {
    const GoPackage& package = packages.at(planned.id_for_worker());
    const std::string length = stretch.iterations > 0 ? fmt::format("{}x", stretch.iterations)
                                                      : fmt::format("{:.6f}s", stretch.time.count());
    Command command = running(package.program, planned.key(), length, stretch.repetitions);
    const auto folder = planned.files ? std::make_shared<const TemporaryFolder>() : nullptr;
    if (folder) {
      if (logged_packages_.emplace(package.name, planned.files).second)
        log_package_data(package.program.folder, *planned.files);
      command = planned.files->watching(std::move(command));
      command.arguments.push_back("-test.testlogfile=" + (folder->path() / "log").string());
    }
    return {command, planned.timeout, KeepOutput::all, Timer::programs,
            [planned, package, folder](const Output& output) {
              if (folder) log_files(package, folder->path() / "log", *planned.files);
              const std::vector<CaseResult> results = results_of(package.name, output);
              // The case has no result of its own if its parent benchmark failed or was skipped, and then
              // takes the parent's.
              auto found = std::ranges::find(results, planned.id_for_worker(), &CaseResult::id);
              if (found == results.end())
                found = std::ranges::find_if(
                    results, [](const CaseResult& result) { return result.status != Status::ok; });
              return CommandRun{
                  {.results = {result_for(planned, found == results.end() ? nullptr : &*found, output)}}};
            }};
  }

  // Go's own profiler is used, as its programs are static. Go reports its allocations itself.
  [[nodiscard]] overhead::Probed probe(const PlannedCase& planned,
                                       const ProbeRequest& request) const override {
    // The profiler takes only 100 samples a second.
    constexpr Seconds kLeastTime{1};
    if (request.iterations() == 0) return {};
    const TemporaryFolder folder;
    const fs::path file = folder.path() / "profile";
    const auto iterations = ProbeRequest{std::max(request.time, kLeastTime), request.iteration}.iterations();
    Launch probed = launch(planned, {.iterations = iterations});
    probed.command.arguments.push_back("-test.cpuprofile=" + file.string());
    if (probed.run_alone().run.results.front().status != Status::ok) return {};
    const Output report = capture(
        {{"go", "tool", "pprof", "-traces", "-lines", "-sample_index=samples", file}}, planned.timeout);
    return {stacks_in_traces(report.out, planned.catalog->command.folder)};
  }

 private:
  // A package's data goes into each log once, and not for every case.
  mutable std::set<std::pair<std::string, std::shared_ptr<const FileWatch>>> logged_packages_;
};

std::string output_of(const Command& command) {
  const Output output = capture(command, kTimeToListHarness);
  if (output.exit.ok()) return output.out;
  throw UnlistedWorker(
      "go",
      with_last_output(fmt::format("{} {}", fs::path(command.arguments.front()).filename().string(),
                                   output.exit.describe()),
                       output.err),
      "");
}

bool has_benchmarks(const fs::path& folder) {
  return std::ranges::any_of(sibling_files({}, folder), [&](const std::string& name) {
    return name.ends_with("_test.go") && read_text(folder / name).find("\nfunc Benchmark") != npos;
  });
}

// A sub-benchmark has no name until its parent runs, so each function is run for one iteration.
std::vector<GoCase> cases_of(const GoPackage& package, const std::string& function) {
  const Output output = capture(running(package.program, function, "1x", 1), kTimeToListHarness);
  std::vector<GoCase> cases;
  const std::vector<std::string> lines = non_empty_lines(output.out);
  for (const CaseResult& result : results_of(package.name, output)) {
    CaseId bare = result.id;
    bare.params.erase(bare.params.contains("go_pkg") ? "go_pkg" : "pkg");
    // With -test.v, each name stands alone on a line.
    const auto name = std::ranges::find_if(lines, [&](const std::string& line) {
      return line.starts_with(bare.name) && split_parameters(line, '=') == bare;
    });
    if (name != lines.end()) cases.push_back({result.id, *name, time_of(result), is_failure(result.status)});
  }
  if (cases.empty()) cases.push_back({{function, {{"pkg", package.name}}}, function, {}, !output.exit.ok()});
  return cases;
}

std::vector<GoCase> build_and_list(const GoPackage& package, const Command& build) {
  const fs::path program = package.program.arguments.front();
  fs::remove(program);
  output_of(build);
  std::vector<GoCase> cases;
  if (!fs::exists(program)) return cases;
  Command list = package.program;
  list.arguments.emplace_back("-test.list=^Benchmark");
  for (const std::string& function : non_empty_lines(output_of(list))) {
    if (!function.starts_with("Benchmark")) continue;
    for (GoCase& found : cases_of(package, function)) cases.push_back(std::move(found));
  }
  return cases;
}

}  // namespace

Catalog list_go(const Command& go) {
  // Returns the command `words` with the user's flags, but without the user's packages.
  const auto go_command = [&](std::vector<std::string> words) {
    Command command = go;
    for (const std::string& word : go.arguments) {
      if (word.starts_with('-')) words.push_back(word);
    }
    command.arguments = std::move(words);
    return command;
  };
  if (!find_program("go"))
    throw EnvironmentError("these benchmarks need go, which is not on the PATH; install it");
  const auto adapter = std::make_shared<GoTest>();
  Catalog catalog{.command = go};
  catalog.command.arguments.insert(catalog.command.arguments.begin(), {"go", "test"});
  std::vector<std::pair<CaseId, std::string>> cases;
  make_ignored_folder(go.folder / ".pawl");
  for (const std::string& word : go.arguments) {
    if (word.starts_with('-')) continue;
    // The packages may be of a module in a subfolder, which Go finds only from inside it.
    const fs::path folder = go.folder / (word.starts_with('.') ? replaced(word, "...", "") : "");
    if (!fs::is_directory(folder)) continue;
    Command list = go_command({"go", "list", "-f={{.ImportPath}} {{.Dir}}"});
    list.arguments.push_back(!word.starts_with('.') ? word : word.ends_with("...") ? "./..." : ".");
    list.folder = folder;
    for (const std::string& line : non_empty_lines(output_of(list))) {
      const std::string name = line.substr(0, line.find(' '));
      const fs::path program =
          go.folder / ".pawl/go" / (sha256_hex(name + join(go.arguments, " ")).substr(0, 12) + ".test");
      const GoPackage package{name, {{program}, line.substr(name.size() + 1), go.environment}};
      if (!has_benchmarks(package.program.folder)) continue;
      // With no folder and no commit recorded in it, the program is the same for the same source.
      Command build =
          go_command({"go", "test", "-c", "-vet=off", "-trimpath", "-buildvcs=false", "-o", program});
      build.folder = package.program.folder;
      std::vector<GoCase> listed = build_and_list(package, build);
      // A benchmark may look for its data beside its source file, whose path -trimpath hides.
      if (std::ranges::any_of(listed, [](const GoCase& found) { return found.has_failed; })) {
        std::erase(build.arguments, "-trimpath");
        listed = build_and_list(package, build);
      }
      for (const GoCase& found : listed) {
        adapter->packages[found.id] = package;
        adapter->least_stretches[found.id] = stretch_that_dilutes_set_up(package, found);
        cases.emplace_back(found.id, found.name);
      }
    }
  }
  catalog.adapter = adapter;
  if (cases.empty()) catalog.missing = "no package has a function Benchmark…";
  add_cases(cases, catalog);
  return catalog;
}

}  // namespace pawl::runner
