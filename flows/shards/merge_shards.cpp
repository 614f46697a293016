#include "flows/shards/merge_shards.h"

#include <fmt/core.h>
#include <set>

#include "core/results/result_file.h"
#include "core/text/text.h"
#include "regress/judge/shards/merge.h"
#include "regress/report/verdict_file.h"

namespace pawl::flows {
namespace {

constexpr const char* kResultsFile = "results.json";
constexpr const char* kVerdictFile = "verdict.json";
constexpr const char* kPlanFile = "plan.json";

constexpr std::uintmax_t kMebibyte = 1 << 20;
constexpr std::uintmax_t kLargestFile = 64 * kMebibyte;
constexpr std::uintmax_t kLargestTotal = 256 * kMebibyte;
constexpr std::size_t kMostEntries = 200'000;
constexpr int kDeepest = 16;
// The limit leaves room for the attempts that re-runs leave behind.
constexpr std::size_t kMostReports = std::size_t{4} * kMostJobs;
// Names of machines and hardware are repeated in many rows and notes, so they must be short.
constexpr std::size_t kLongestName = 256;

struct Files {
  std::set<fs::path> job_folders;
  std::set<fs::path> plans;
};

std::string place_of(const fs::path& path) { return printable(shown_path(path)); }

Files find_files(const fs::path& folder) {
  Files files;
  std::size_t entries = 0;
  std::uintmax_t total = 0;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const fs::path& path = entry->path();
    const auto refuse = [&](const std::string& cause) {
      throw InputError(place_of(path), cause + "; give a folder that holds only what pawl's jobs wrote");
    };
    const fs::file_status status = entry->symlink_status();
    if (++entries > kMostEntries) refuse(fmt::format("there are more than {} files", kMostEntries));
    if (entry.depth() >= kDeepest) refuse(fmt::format("it lies more than {} folders deep", kDeepest));
    if (!fs::is_directory(status) && !fs::is_regular_file(status)) refuse("it is a link or a special file");
    const std::string name = path.filename();
    if (fs::is_directory(status) || (name != kResultsFile && name != kVerdictFile && name != kPlanFile))
      continue;
    total += entry->file_size();
    if (entry->file_size() > kLargestFile)
      refuse(fmt::format("it is larger than {} MiB", kLargestFile / kMebibyte));
    if (total > kLargestTotal)
      refuse(fmt::format("the jobs' files come to more than {} MiB", kLargestTotal / kMebibyte));
    if (name == kPlanFile) {
      files.plans.insert(path);
    } else {
      files.job_folders.insert(path.parent_path());
    }
    if (files.job_folders.size() > kMostReports) refuse(fmt::format("there are over {} jobs", kMostReports));
  }
  return files;
}

JsonValue read_json(const fs::path& file) { return JsonValue::parse(read_text(file), place_of(file)); }

void check_name(const std::string& name, const char* what, const fs::path& file) {
  if (name.size() <= kLongestName) return;
  throw InputError(place_of(file),
                   fmt::format("the {}'s name has over {} bytes; give it a shorter one", what, kLongestName));
}

// The commit and the pull request, on which every file must agree.
class Claims {
 public:
  void claim_commit(const std::string& commit, const fs::path& file) {
    if (commit.size() > kLongestHash || commit.find_first_not_of("0123456789abcdef") != std::string::npos) {
      throw InputError(place_of(file), fmt::format("'{}' is not a commit's hash; give what `pawl ci` wrote",
                                                   printable(shorten(commit, kLongestHash))));
    }
    if (!commit_) commit_ = {commit, file};
    if (commit_->first != commit) refuse(file, "commit", commit, commit_->second, commit_->first);
  }

  void claim_pull_request(std::optional<int> number, const fs::path& file) {
    if (!number) return;
    if (!pr_) pr_ = {*number, file};
    if (pr_->first != *number)
      refuse(file, "pull request", std::to_string(*number), pr_->second, std::to_string(pr_->first));
  }

  [[nodiscard]] std::optional<int> pr() const { return pr_ ? std::optional(pr_->first) : std::nullopt; }

 private:
  static constexpr std::size_t kLongestHash = 64;

  [[noreturn]] static void refuse(const fs::path& file, const char* what, const std::string& own,
                                  const fs::path& other_file, const std::string& other) {
    throw InputError(place_of(file),
                     fmt::format("it is of the {} '{}', and {} of '{}'; give the files of one workflow run",
                                 what, own, place_of(other_file), other));
  }

  std::optional<std::pair<std::string, fs::path>> commit_;
  std::optional<std::pair<int, fs::path>> pr_;
};

judge::JobReport read_job(const fs::path& folder, Claims& claims) {
  const fs::path results = folder / kResultsFile;
  std::vector<Run> runs = read_result_file(read_json(results));
  if (runs.size() != 1)
    throw InputError(place_of(results), "it holds several runs; give what `pawl ci` wrote");
  judge::JobReport job{std::move(runs.front())};
  claims.claim_commit(job.run.commit, results);
  claims.claim_pull_request(job.run.pr, results);
  check_name(job.run.machine, "machine", results);
  check_name(job.run.hardware.name, "hardware", results);
  const fs::path verdict = folder / kVerdictFile;
  if (!fs::exists(verdict)) return job;
  job.verdict = report::read_verdict_file(read_json(verdict));
  claims.claim_commit(job.verdict->head.commit, verdict);
  for (const judge::Row& row : job.verdict->rows) check_name(row.hardware, "hardware", verdict);
  return job;
}

// There may be several plans, as running the whole workflow again makes another.
std::optional<ShardPlan> read_newest_plan(const std::set<fs::path>& files, Claims& claims) {
  std::optional<ShardPlan> newest;
  for (const fs::path& file : files) {
    ShardPlan plan = read_plan_file(read_json(file));
    claims.claim_commit(plan.split.commit, file);
    claims.claim_pull_request(plan.pr, file);
    if (!newest || plan.time >= newest->time) newest = std::move(plan);
  }
  return newest;
}

}  // namespace

Merged merge_folder(const fs::path& folder, const std::vector<std::string>& machines) {
  Files files;
  try {
    files = find_files(folder);
  } catch (const fs::filesystem_error& error) {
    throw InputError(place_of(folder), fmt::format("it cannot be read as a folder: {}; check the path",
                                                   error.code().message()));
  }
  if (files.job_folders.empty() && files.plans.empty()) {
    throw InputError(
        place_of(folder),
        fmt::format("it holds no {} and no {}; put the jobs' output folders in it", kResultsFile, kPlanFile));
  }
  Claims claims;
  const std::optional<ShardPlan> plan = read_newest_plan(files.plans, claims);
  std::vector<judge::JobReport> jobs;
  jobs.reserve(files.job_folders.size());
  for (const fs::path& job : files.job_folders) jobs.push_back(read_job(job, claims));
  return {judge::merge_jobs(std::move(jobs), plan, machines).verdict, claims.pr()};
}

}  // namespace pawl::flows
