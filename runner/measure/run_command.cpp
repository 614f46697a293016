#include "runner/measure/run_command.h"

#include <fmt/core.h>
#include <gnu/libc-version.h>

#include <cmath>

#include "core/error.h"
#include "core/process/secrets.h"
#include "core/results/statistics.h"
#include "core/text/text.h"
#include "overhead/whole_command.h"
#include "runner/formats/formats.h"
#include "runner/measure/filter.h"
#include "runner/measure/process_watch.h"
#include "runner/measure/results.h"
#include "runner/measure/worker.h"

namespace pawl::runner {
namespace {

// Throws CaseEnded unless the command succeeded.
void require_success(const Output& output, const PlannedCommand& planned, const InnerExits& inner = {}) {
  if (output.exit.timed_out) {
    throw CaseEnded(Status::timeout,
                    fmt::format("no result within the timeout of {}", format_duration(planned.timeout)));
  }
  if (!output.exit.ok()) throw CaseEnded(Status::failed, "the command " + output.exit.describe());
  if (inner.crash) throw CaseEnded(Status::failed, "a program in the command " + inner.crash->describe());
}

// Reads the results into `run` before it checks the exit status, so that a command that fails keeps what it
// printed.
void read_printed(const PlannedCommand& planned, const Output& output, const fs::path& file,
                  const InnerExits& inner, Run& run) {
  std::string problem;
  try {
    run = fs::exists(file) ? read_one_run(read_text(file), "its {output}")
                           : read_one_run(decode_text(output.out), "its output");
    if (run.results.empty()) problem = "the command printed no results";
  } catch (const InputError& error) {
    problem = fmt::format("the command printed no readable results: {}", error.what());
  }
  require_success(output, planned, inner);
  if (!problem.empty()) throw CaseEnded(Status::failed, problem);
}

Run counted_run(const PlannedCommand& planned, const overhead::CommandCount& count,
                const std::optional<fs::path>& profile_folder) {
  if (count.output.err.find("SIGILL") != npos && !count.output.exit.ok())
    throw CaseEnded(Status::failed, "Valgrind met an instruction that it lacks; build without -march=native");
  require_success(count.output, planned);
  if (!count.is_whole) {
    throw CaseEnded(
        Status::failed,
        "a process was killed or left running, so its count is lost; make the command wait for it");
  }
  if (count.profiles.empty())
    throw CaseEnded(Status::failed, "the command starts no program, and the shell itself is not counted");
  CaseResult result{.id = {planned.name}};
  try {
    result.metrics["instructions"] = count.instructions(planned.command.folder);
  } catch (const InputError& malformed) {
    throw CaseEnded(Status::failed, malformed.what());
  }
  for (std::size_t i = 0; profile_folder && i < count.profiles.size(); ++i)
    write_file(*profile_folder / fmt::format("{}.{}", profile_name(result.id), i + 1),
               SecretMask::own().name(count.profiles[i]));
  return {.toolchain = {{"libc", std::string("glibc ") + gnu_get_libc_version()}}, .results = {result}};
}

// `fill` adds the results, and may throw CaseEnded.
template <typename Fill>
Run run_from(const PlannedCommand& planned, std::optional<double> accuracy_bound, const Output& output,
             Fill fill) {
  Run run;
  try {
    fill(run);
  } catch (const CaseEnded& ending) {
    run.results.push_back({.id = {planned.name},
                           .status = ending.status(),
                           .reason = with_last_output(ending.what(), output.err),
                           .tags = {kWholeCommandTag}});
  }
  for (CaseResult& result : run.results) {
    result.suite = planned.name;
    const Expected expected = expected_of(planned.expectations, result.id, planned.hardware);
    if (expected.skip != nullptr) result = skipped(result, expected.skip->citation());
    check_accuracy(result, accuracy_bound, expected.accuracy_multiplier);
  }
  return run;
}

CommandRun time_program(const PlannedCommand& planned) {
  constexpr std::size_t kMostSamples = 100;
  // The first run fills the caches that a fresh checkout lacks, and is the one whose files are logged.
  CommandRun last = launch_of(planned, std::nullopt, kEveryCase).run_alone();
  PlannedCommand unlogged = planned;
  unlogged.files.reset();
  std::vector<double> samples;
  for (const Stopwatch watch; last.run.results.front().status == Status::ok;) {
    if (samples.size() == kMostSamples ||
        (samples.size() >= kLeastSamples && watch.elapsed() >= planned.max_time)) {
      last.run.results.front().metrics["time"] = {
          .unit = "ns", .value = median(samples), .better = Better::lower, .samples = samples};
      break;
    }
    last = launch_of(unlogged, std::nullopt, kEveryCase).run_alone();
    for (const auto& [name, time] : last.run.results.front().metrics) samples.push_back(time.value);
  }
  return last;
}

CommandRun count_program(const PlannedCommand& planned, const std::optional<fs::path>& profile_folder) {
  // This run fills the caches that a fresh checkout lacks, such as Python's bytecode.
  CommandRun plain = launch_of(planned, std::nullopt, kEveryCase).run_alone();
  if (plain.run.results.front().status != Status::ok) return plain;
  const TemporaryFolder scratch;
  const overhead::CommandCount count = overhead::count_command(
      with_output(with_filter(planned.command, kEveryCase), scratch.path() / "results.json"),
      planned.timeout);
  plain.run = run_from(planned, std::nullopt, count.output,
                       [&](Run& run) { run = counted_run(planned, count, profile_folder); });
  return plain;
}

}  // namespace

Launch launch_of(const PlannedCommand& planned, std::optional<double> accuracy_bound,
                 const std::string& filter) {
  struct Scratch {
    ExitWatch exits;
    TemporaryFolder folder;
    // The name ends in .json, as some tools choose their format by the name.
    [[nodiscard]] fs::path output() const { return folder.path() / "results.json"; }
  };
  const auto scratch = std::make_shared<const Scratch>();
  const Command command = with_output(with_filter(planned.command, filter), scratch->output());
  const bool is_read = planned.kind == CommandKind::printing;
  return {
      scratch->exits.watching(planned.files ? planned.files->watching(command) : command), planned.timeout,
      is_read ? KeepOutput::all : KeepOutput::tail, is_read ? Timer::programs : Timer::pawls,
      [planned, accuracy_bound, scratch, is_read](const Output& output) {
        const InnerExits inner = scratch->exits.exits();
        const auto fill = [&](Run& run) {
          if (is_read) return read_printed(planned, output, scratch->output(), inner, run);
          require_success(output, planned, inner);
          run.results = {
              {.id = {planned.name},
               .metrics = {{"time", {"ns", std::round(output.exit.elapsed.count() * 1e9), Better::lower}}}}};
        };
        return CommandRun{run_from(planned, accuracy_bound, output, fill), inner.failures};
      }};
}

CommandRun run_command(const PlannedCommand& planned, std::optional<double> accuracy_bound,
                       const std::optional<fs::path>& profile_folder, const std::string& filter) {
  if (planned.skip_reason)
    return {{.results = {skipped({.id = {planned.name}, .suite = planned.name}, *planned.skip_reason)}}};
  if (planned.kind == CommandKind::counted) return count_program(planned, profile_folder);
  if (planned.kind == CommandKind::timed) return time_program(planned);
  return launch_of(planned, accuracy_bound, filter).run_alone();
}

}  // namespace pawl::runner
