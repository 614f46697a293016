#include "regress/judge/shards/merge.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/text/text.h"
#include "regress/judge/doubts.h"
#include "regress/judge/row.h"
#include "regress/judge/shards/missing_shards.h"
#include "regress/judge/steps/explain.h"

namespace pawl::judge {
namespace {

constexpr std::size_t kMostAbsentCases = 1000;

int index_of(const Run& run) { return run.shard ? run.shard->index : 1; }

// Collects the jobs' notes in the order of their first use. A note that only some jobs made names those jobs.
class Notes {
 public:
  void add(const std::string& note, const Run* job) {
    const auto [entry, is_new] = jobs_of_note_.try_emplace(note);
    if (is_new) order_.push_back(&entry->first);
    entry->second.insert(job);
  }

  [[nodiscard]] std::vector<std::string> texts(const std::vector<MachineShards>& machines,
                                               std::size_t judged) const {
    std::vector<std::string> all;
    for (const std::string* note : order_) {
      const std::set<const Run*>& jobs = jobs_of_note_.at(*note);
      all.push_back(jobs.size() == judged ? *note
                                          : fmt::format("From {}: {}", names_of(jobs, machines), *note));
    }
    return all;
  }

 private:
  static std::string names_of(const std::set<const Run*>& jobs, const std::vector<MachineShards>& machines) {
    std::vector<std::string> names;
    const auto is_meant = [&](const Run* job) { return jobs.contains(job); };
    for (const MachineShards& shards : machines) {
      if (!shards.machine.empty() && std::ranges::all_of(shards.jobs, is_meant)) {
        names.push_back(shards.machine);
        continue;
      }
      for (const Run* job : shards.jobs) {
        if (is_meant(job)) names.push_back(shards.job_name(index_of(*job)));
      }
    }
    return join(names, ", ");
  }

  std::map<std::string, std::set<const Run*>> jobs_of_note_;
  std::vector<const std::string*> order_;
};

class Merger {
 public:
  // `jobs` are newest first.
  Merger(const std::vector<JobReport>& jobs, const std::optional<ShardPlan>& plan,
         const std::vector<std::string>& machines)
      : plan_(plan) {
    std::vector<const Run*> runs;
    for (const JobReport& job : jobs) {
      verdicts_[&job.run] = job.verdict ? &*job.verdict : nullptr;
      const bool has_plan = job.run.shard && !job.run.shard->plan.empty();
      if (!plan || !has_plan || plan->is_followed_by(job.run)) runs.push_back(&job.run);
    }
    missing_ = find_missing_shards(runs, plan, Repeats::newest_counts);
    for (const std::string& name : machines) {
      if (std::ranges::count(missing_.machines, name, &MachineShards::machine) == 0 &&
          !(plan && contains(plan->machine_names, name)))
        missing_.absent_machines.push_back(absent_machine(name));
    }
    left_out_ = jobs.size();
    for (const MachineShards& shards : missing_.machines) left_out_ -= shards.jobs.size();
    merged_.verdict.head.commit = plan ? plan->split.commit : jobs.at(0).run.commit;
  }

  MergedJobs merge() && {
    Verdict& verdict = merged_.verdict;
    verdict.rows = missing_.absent_machines;
    name_sides();
    for (const MachineShards& shards : missing_.machines) {
      verdict.rows.insert(verdict.rows.end(), shards.absent.begin(), shards.absent.end());
      for (const Run* job : shards.jobs) add_job(shards, *job);
    }
    if (verdict.rows.empty() && merged_.runs.size() > 1)
      verdict.rows.push_back(absence_row({"every case"}, "no job measured one; check the selection"));
    check_across_shards();
    name_jobs_of_repeated_series();
    verdict.notes = notes_.texts(missing_.machines, judged_);
    doubt_lost_cases(verdict);
    settle_doubts(verdict);
    offer_lines_for_doubts(verdict);
    if (left_out_ > 0) {
      verdict.notes.push_back(fmt::format("Left out: {}, replaced by a re-run or made for another plan.",
                                          count_of(left_out_, "job")));
    }
    if (absent_cases_ > kMostAbsentCases)
      verdict.notes.push_back(fmt::format("More than {} cases never reported.", kMostAbsentCases));
    verdict.summaries = summarise_suites(verdict.rows);
    return std::move(merged_);
  }

 private:
  // The merged base is the one that most jobs had. A job with no baseline has no vote, as it may have had no
  // case.
  void name_sides() {
    Verdict& verdict = merged_.verdict;
    std::map<std::string, std::size_t> votes;
    std::size_t most = 0;
    for (const MachineShards& shards : missing_.machines) {
      for (const Run* job : shards.jobs) {
        const Verdict* own = verdicts_.at(job);
        if (own == nullptr) continue;
        if (judged_++ == 0) {
          verdict.head = own->head;
          verdict.base = own->base;
          verdict.has_baseline = false;
        }
        if (!own->has_baseline || ++votes[own->base.commit] <= most) continue;
        most = votes[own->base.commit];
        verdict.base = own->base;
        verdict.has_baseline = true;
      }
    }
  }

  void add_job(const MachineShards& shards, const Run& job) {
    merged_.runs.push_back(job);
    Verdict& verdict = merged_.verdict;
    const Verdict* own = verdicts_.at(&job);
    if (own == nullptr) {
      // find_missing_shards has already made a row for a shard that was stopped.
      if (job.interrupted && job.jobs() > 1) return;
      return verdict.rows.push_back(
          shards.absence({shards.job_name(index_of(job))}, "it left results, but no verdict; see its log"));
    }
    add_doubts(shards, job, *own);
    if (!own->rows.empty() && verdict.has_baseline && !own->has_baseline && own->doubts.empty())
      notes_.add("There is no baseline yet.", &job);
    if (own->has_baseline && own->base.commit != verdict.base.commit)
      notes_.add(fmt::format("The base is {}.", short_commit(own->base.commit)), &job);
    for (const std::string& note : own->notes) notes_.add(note, &job);
    for (const Row& row : own->rows) {
      origins_[row.series()].push_back({verdict.rows.size(), &shards, index_of(job)});
      verdict.rows.push_back(row);
    }
    add_absent_cases(shards, job, *own);
  }

  void add_doubts(const MachineShards& shards, const Run& job, const Verdict& own) {
    Verdict& verdict = merged_.verdict;
    verdict.accepted_doubts.insert(own.accepted_doubts.begin(), own.accepted_doubts.end());
    for (Doubt doubt : own.doubts) {
      // The merged rows decide anew whether cases were lost.
      if (doubt.kind == DoubtKind::cases || !causes_.insert(doubt.cause).second) continue;
      if (job.jobs() > 1)
        doubt.cause = fmt::format("From {}: {}", shards.job_name(index_of(job)), doubt.cause);
      verdict.doubts.push_back(std::move(doubt));
    }
  }

  void add_absent_cases(const MachineShards& shards, const Run& job, const Verdict& own) {
    const auto add = [&](const CaseId& id, const char* what) {
      if (++absent_cases_ > kMostAbsentCases) return;
      Row row = absence_row(id, fmt::format("{} never {} it", shards.job_name(index_of(job)), what));
      row.hardware = job.hardware.name;
      merged_.verdict.rows.push_back(std::move(row));
    };
    std::set<CaseId> judged;
    for (const Row& row : own.rows) judged.insert(row.id);
    std::set<CaseId> measured;
    std::set<std::string> suites;
    for (const CaseResult& result : job.results) {
      measured.insert(result.id);
      suites.insert(result.suite);
      if (!judged.contains(result.id)) add(result.id, "judged");
    }
    if (!plan_ || !plan_->is_followed_by(job) || absent_cases_ > kMostAbsentCases) return;
    for (const auto& [id, shard] : plan_->split.cases) {
      if (shard == index_of(job) && !measured.contains(id)) add(id, "reported");
    }
    // With a filter, a command may rightly report nothing, as none of its cases may fit.
    const Selection& asked = job.selection;
    if (!asked.globs.empty() || !asked.tags.empty() || !asked.params.empty()) return;
    for (const auto& [name, shard] : plan_->split.commands) {
      if (shard == index_of(job) && !suites.contains(name)) add({name}, "reported");
    }
  }

  // No job sees the cases of another shard's command, so only the merge can find a case that two entries
  // report, or that moved between them.
  void check_across_shards() {
    Verdict& verdict = merged_.verdict;
    bool has_moved = false;
    for (const auto& [series, origins] : origins_) {
      for (std::size_t next = 1; next < origins.size(); ++next) {
        const Row& one = verdict.rows[origins[next - 1].row];
        const Row& other = verdict.rows[origins[next].row];
        if (origins[next - 1].shards != origins[next].shards || one.suite == other.suite) continue;
        if (one.head && other.head) throw clash_of_entries(one.suite, other.suite, one.metric, one.id);
        if ((one.head || other.head) && (one.base || other.base) && !(one.base && one.head) &&
            !(other.base && other.head) && !std::exchange(has_moved, true)) {
          verdict.doubts.push_back(
              {DoubtKind::cases,
               fmt::format("{} moved to an entry of another shard, so it was not compared.", one.id.label()),
               "Run this change without shards."});
        }
      }
    }
  }

  // Adds the job's name to rows of one series from several jobs, as two machines may have the same hardware.
  void name_jobs_of_repeated_series() {
    for (const auto& [series, origins] : origins_) {
      if (origins.front().shards == origins.back().shards && origins.front().index == origins.back().index)
        continue;
      for (const Origin& origin : origins)
        add_note(merged_.verdict.rows[origin.row], "from " + origin.shards->job_name(origin.index));
    }
  }

  struct Origin {
    std::size_t row = 0;
    const MachineShards* shards = nullptr;
    int index = 1;
  };

  const std::optional<ShardPlan>& plan_;
  std::map<const Run*, const Verdict*> verdicts_;
  MissingShards missing_;
  MergedJobs merged_;
  Notes notes_;
  std::set<std::string> causes_;  // The causes of the doubts so far, as every shard may have the same doubt.
  std::map<SeriesId, std::vector<Origin>> origins_;
  std::size_t judged_ = 0;
  std::size_t left_out_ = 0;
  std::size_t absent_cases_ = 0;
};

}  // namespace

MergedJobs merge_jobs(std::vector<JobReport> jobs, const std::optional<ShardPlan>& plan,
                      const std::vector<std::string>& machines) {
  std::ranges::reverse(jobs);
  std::ranges::stable_sort(jobs,
                           [](const JobReport& a, const JobReport& b) { return a.run.time > b.run.time; });
  // A result file keeps the hardware's measured name, while the rows have the name that an alias gave it. The
  // merge uses the rows' name.
  for (JobReport& job : jobs) {
    if (!job.verdict || job.verdict->rows.empty()) continue;
    const std::string& name = job.verdict->rows.front().hardware;
    if (name != job.run.hardware.name)
      job.run.hardware = {name, job.run.hardware.details, job.run.hardware.key()};
  }
  return Merger(jobs, plan, machines).merge();
}

}  // namespace pawl::judge
