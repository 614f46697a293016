#include "flows/history/record.h"

#include <fmt/core.h>
#include <algorithm>
#include <deque>

#include "core/io/limits.h"
#include "core/io/log.h"
#include "core/results/gpu_hardware.h"
#include "core/results/result_file.h"
#include "core/text/json_list.h"
#include "core/text/text.h"
#include "flows/project/unstored_runs.h"
#include "runner/formats/formats.h"
#include "runner/machine/hardware.h"

namespace pawl::flows {
namespace {

bool is_hash(const std::string& text) {
  return text.size() >= 4 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

// A hash is taken on trust, as the recording machine may not have the commit.
std::string commit_from_flag(const Project& project, const std::string& revision) {
  if (const std::optional<std::string> commit = project.resolve(revision)) return *commit;
  if (is_hash(lower(revision))) return lower(revision);
  if (!project.repository && !revision.empty() && !revision.starts_with('-')) return revision;
  const std::vector<std::string> branches =
      project.repository ? project.repository->branches() : std::vector<std::string>{};
  throw InputError("--commit",
                   fmt::format("'{}' is no revision of this repository; {}", revision,
                               suggestion_or(revision, branches, "give a branch, a tag or a hash")));
}

void take_commit_from_checkout(const Project& project, const std::string& file, Run& run) {
  const std::optional<std::string> head = project.resolve("HEAD");
  if (!head)
    throw InputError(file,
                     "it names no commit, and there is no git checkout here; give one with --commit SHA");
  run.commit = *head;
  if (run.branch.empty()) run.branch = project.current_branch();
  if (!run.dirty && project.repository->is_dirty()) {
    warn(
        fmt::format("tracked files are modified, so {} is stored as dirty and will be no baseline; "
                    "--commit HEAD says that it is of the commit",
                    file));
    run.dirty = true;
  }
}

void complete(const Project& project, const std::string& file, const RunOverrides& overrides, Run& run) {
  const std::string own_commit = run.commit;
  const std::string own_hardware = run.hardware.name;
  if (overrides.commit) {
    run.commit = commit_from_flag(project, *overrides.commit);
    // If --commit names another commit than the file's, that commit is taken to hold the uncommitted changes.
    if (!own_commit.empty() && !run.commit.starts_with(own_commit)) run.dirty = false;
  } else if (run.commit.empty()) {
    take_commit_from_checkout(project, file, run);
  } else if (run.commit.size() < 40 && is_hash(run.commit)) {
    run.commit = project.resolve(run.commit).value_or(run.commit);
  }
  if (overrides.hardware && *overrides.hardware != own_hardware) run.hardware = {*overrides.hardware};
  if (run.hardware.name.empty()) run.hardware = runner::stated_hardware(run.hardware.details);
  if (overrides.project || run.project.empty()) run.project = project.name;
  run.branch = overrides.branch.value_or(run.branch);
  if (project.event.pull_request && !run.pr && !overrides.commit && own_commit.empty())
    run.pr = project.event.pull_request->number;
  // A run that is filed under another commit or hardware is another run, and needs another id.
  if (!run.id.empty() && (run.commit != own_commit || run.hardware.name != own_hardware))
    run.id = sha256_hex(run.id + run.commit + run.hardware.name).substr(0, 32);
  run.id = run_id(run);
}

// --commit is ignored for a file with several commits, as it would flatten that history.
RunOverrides overrides_for(const std::vector<Run>& runs, const std::string& file, RunOverrides overrides) {
  const auto names_commit = [](const Run& run) { return !run.commit.empty(); };
  const auto is_of_first = [&](const Run& run) { return run.commit == runs.front().commit; };
  if (overrides.commit && std::ranges::all_of(runs, names_commit) &&
      !std::ranges::all_of(runs, is_of_first)) {
    warn(fmt::format("{} is a history, so --commit does not apply: each run keeps its own commit", file));
    overrides.commit.reset();
  }
  return overrides;
}

// Triton and vLLM name a benchmark only by its file, so several such files would fill one series.
void name_by_file(const fs::path& file, const std::vector<std::string>& files, Run& run) {
  const auto has_same_stem = [&](const fs::path& other) { return other.stem() == file.stem(); };
  for (CaseResult& result : run.results) {
    if (!contains(result.tags, kNamedByFileTag)) continue;
    result.id.params.emplace("file", std::ranges::count_if(files, has_same_stem) == 1 ? file.stem() : file);
  }
}

// Reads the files a few runs at a time, as a long history would not fit in memory.
class RunBatches {
 public:
  RunBatches(const Project& project, const std::vector<std::string>& files, const RunOverrides& overrides)
      : project_(project), files_(files), overrides_(overrides) {
    // What --commit means depends on all of a file's runs.
    for (const std::string& file : files) {
      const std::vector<ByteRange> ranges = overrides.commit ? std::vector<ByteRange>() : listed_runs(file);
      for (const ByteRange& range : ranges) parts_.push_back({&file, range});
      if (ranges.empty()) parts_.push_back({&file, std::nullopt});
    }
  }

  // Returns no runs once all are read.
  std::vector<Run> next() {
    constexpr std::size_t kResultsAtOnce = 20'000;
    std::vector<Run> runs;
    for (std::size_t results = 0; results < kResultsAtOnce && !parts_.empty(); parts_.pop_front()) {
      const std::string& file = *parts_.front().file;
      std::vector<Run> read = read_part(parts_.front());
      const RunOverrides own = overrides_for(read, file, overrides_);
      for (Run& run : read) {
        if (files_.size() > 1) name_by_file(file, files_, run);
        complete(project_, file, own, run);
        results += run.results.size();
        runs.push_back(std::move(run));
      }
    }
    runs = split_by_hardware(std::move(runs));
    for (const Run& run : runs) {
      add_once(projects_, run.project);
      where_ = ++count_ == 1 ? fmt::format(" at {} on {}", short_commit(run.commit), run.hardware.name) : "";
    }
    return runs;
  }

  [[nodiscard]] std::string summary(std::size_t added) const {
    const std::string known = added == count_ ? "" : fmt::format(" ({} already stored)", count_ - added);
    return fmt::format("recorded {} of {}{}{}", count_of(added, "run"), join(projects_, ", "), where_, known);
  }

 private:
  struct Part {
    const std::string* file = nullptr;
    std::optional<ByteRange> range;
  };

  static std::vector<ByteRange> listed_runs(const std::string& file) {
    constexpr std::uintmax_t kLargeFile = 8 * limits::kMiB;
    std::error_code ignored;
    const bool is_large = fs::is_regular_file(file, ignored) && fs::file_size(file, ignored) > kLargeFile;
    return is_large ? find_listed_objects(file, "pawl") : std::vector<ByteRange>();
  }

  static std::vector<Run> read_part(const Part& part) {
    if (!part.range) return runner::read_runs(*part.file);
    try {
      return runner::read_runs(read_range(*part.file, *part.range), *part.file);
    } catch (const InputError&) {
      std::ignore = runner::read_runs(*part.file);  // Only the whole file can give the error its true line.
      throw;
    }
  }

  const Project& project_;
  const std::vector<std::string>& files_;
  const RunOverrides& overrides_;
  std::deque<Part> parts_;
  std::vector<std::string> projects_;
  std::string where_;
  std::size_t count_ = 0;
};

}  // namespace

void record_files(const Project& project, const std::vector<std::string>& files,
                  const RunOverrides& overrides) {
  RunBatches batches(project, files, overrides);
  // A bad file is usually found before a store is created or locked.
  std::vector<Run> first = batches.next();
  store::Store store(project.store_location());
  const std::size_t added =
      store.record_batches([&] { return first.empty() ? batches.next() : std::exchange(first, {}); });
  store_kept_runs(project, store);
  inform(batches.summary(added));
}

}  // namespace pawl::flows
