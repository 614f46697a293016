#include "runner/profiles/profiling.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <set>

#include "core/io/log.h"
#include "core/results/statistics.h"
#include "core/text/text.h"
#include "runner/profiles/formats.h"

namespace pawl::runner {
namespace {

// The first iteration is cold, so a median needs three. If each takes over a second, the cold start no longer
// shows.
constexpr int kUsualIterations = 3;
constexpr Seconds kSlowIteration{1};
constexpr double kMostProfiledIterations = 25;
constexpr Seconds kTimeForOperators{0.03};

int iterations_within(Seconds time, Seconds iteration) {
  if (iteration > kSlowIteration) return 1;
  return static_cast<int>(std::clamp<double>(time / std::max(iteration, Seconds(1e-9)), kUsualIterations,
                                             kMostProfiledIterations));
}

std::optional<ProfileRecording> record(Worker& worker, const CaseId& id, int iterations,
                                       const ProfileRequest& wanted) {
  std::string problem;
  try {
    // Memory is recorded for a trace too, which shows it as a counter.
    const JsonValue reply = worker.profile(iterations, wanted.trace, wanted.trace || wanted.memory);
    problem = reply.has("unsupported") ? "its worker cannot profile; build it with this pawl's SDK"
                                       : reply.text_at("problem");
    if (problem.empty()) return ProfileRecording::read(reply);
  } catch (const InputError& malformed) {
    problem = malformed.what();
  } catch (const CaseEnded& ending) {
    throw CaseEnded(ending.status(), fmt::format("while it was profiled, {}", ending.what()));
  }
  warn(fmt::format("{} has no profile: {}", id.label(), problem));
  return std::nullopt;
}

void write_files(const ProfileRecording& recording, const ProfileRequest& wanted, const CaseId& id) {
  const ProfileFiles files = profile_paths(wanted, id);
  if (wanted.trace)
    write_file(files.trace, recording.trace.empty() ? chrome_trace(recording, id) : recording.trace);
  if (!wanted.memory) return;
  if (recording.allocated.empty()) {
    return warn(fmt::format("{} has no memory profile: its allocator must call pawl's report_allocated()",
                            id.label()));
  }
  write_file(files.memory_timeline, memory_timeline(recording, id));
  write_file(files.memory_picture, memory_picture(recording, id));
}

}  // namespace

OperatorTimes time_operators(Worker& worker, const CaseId& id, Seconds iteration) {
  const auto recording = record(worker, id, iterations_within(kTimeForOperators, iteration), {});
  if (!recording) return {};
  // The times are scaled to the sampled iteration, as the machine's pace has changed since, and the operators
  // must add up to the time that is shown above them.
  std::vector<double> lengths;
  for (const Period& profiled : recording->iterations)
    lengths.push_back(static_cast<double>(profiled.end - profiled.start));
  const double scale = iteration.count() * 1e9 / std::max(1.0, median(lengths));
  OperatorTimes times = recording->operator_times();
  for (FunctionCost& part : times) part.cost = std::round(part.cost * scale * 1e3) / 1e3;
  return times;
}

bool write_profiles(Worker& worker, const PlannedCase& planned, Seconds iteration) {
  const CaseId& id = planned.empty_result.id;
  const auto recording = record(worker, id, iterations_within(Seconds(0), iteration), planned.profile);
  if (!recording) return false;
  try {
    write_files(*recording, planned.profile, id);
  } catch (const EnvironmentError& error) {
    warn(error.what());
  }
  return true;
}

void request_profiles(const ProfileRequest& flags, Plan& plan) {
  for (PlannedCase& planned : plan.cases) {
    ProfileRequest& own = planned.profile;
    own.trace = own.trace || flags.trace;
    own.memory = own.memory || flags.memory;
    if (!flags.folder.empty()) own.folder = flags.folder;
  }
  if ((flags.trace || flags.memory) && !plan.commands.empty())
    warn("only workers' cases are profiled, and not those of the command '" + plan.commands[0].name + "'");
}

void announce_profiles(const Plan& plan) {
  std::map<fs::path, std::set<fs::path>> by_folder;
  for (const PlannedCase& planned : plan.cases) {
    const ProfileFiles files = written_profiles(planned.profile, planned.empty_result.id);
    for (const fs::path& file : {files.trace, files.memory_timeline, files.memory_picture}) {
      if (!file.empty()) by_folder[file.parent_path()].insert(file);
    }
  }
  for (const auto& [folder, files] : by_folder) {
    inform("profiles: " + (files.size() == 1 ? shown_path(*files.begin())
                                             : count_of(files.size(), "file") + " in " + shown_path(folder)));
  }
}

}  // namespace pawl::runner
