#include "regress/judge/shards/missing_shards.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>

#include "core/text/text.h"

namespace pawl::judge {
namespace {

using Runs = std::vector<const Run*>;

constexpr std::size_t kCasesNamed = 5;
constexpr std::size_t kLabelBytes = 120;

Shard shard_of(const Run& run) { return run.shard.value_or(Shard{}); }
Shard shard_of(const MachineShards& shards) { return shard_of(*shards.jobs.front()); }

bool same_split(const Run& a, const Run& b) {
  const Shard one = shard_of(a);
  const Shard other = shard_of(b);
  return one.plan == other.plan && one.count == other.count && one.machines == other.machines &&
         (!one.plan.empty() || a.selection == b.selection);
}

// A hosted runner's hardware varies from job to job, so hardware tells nameless machines apart only
// where there must be several.
bool are_on_several_machines(const Run& run, const Runs& runs) {
  if (!shard_of(run).plan.empty()) return shard_of(run).machines > 1;
  std::map<int, std::string> hardware_of_shard;
  return shard_of(run).count == 1 || std::ranges::any_of(runs, [&](const Run* other) {
           if (!other->machine.empty() || !same_split(run, *other)) return false;
           const std::string& hardware = other->hardware.name;
           return hardware_of_shard.try_emplace(shard_of(*other).index, hardware).first->second != hardware;
         });
}

// The machine with the newest job comes first.
std::vector<MachineShards> group_by_machine(const Runs& runs) {
  std::vector<MachineShards> machines;
  for (const Run* run : runs) {
    const std::string machine =
        run->machine.empty() && are_on_several_machines(*run, runs) ? run->hardware.name : run->machine;
    auto shards = std::ranges::find_if(machines, [&](const MachineShards& known) {
      return known.machine == machine && same_split(*known.jobs.front(), *run);
    });
    if (shards == machines.end()) shards = machines.insert(shards, MachineShards{machine});
    const auto precedes = [](const Run* a, const Run* b) { return shard_of(*a).index < shard_of(*b).index; };
    const auto place = std::lower_bound(shards->jobs.begin(), shards->jobs.end(), run, precedes);
    if (place == shards->jobs.end() || precedes(run, *place)) shards->jobs.insert(place, run);
  }
  return machines;
}

bool do_the_same_work(const MachineShards& a, const MachineShards& b) {
  const Run& one = *a.jobs.front();
  const Run& other = *b.jobs.front();
  if (one.selection != other.selection || same_split(one, other)) return false;
  if (a.machine == b.machine) return true;
  const auto share_hardware = [](const Run* x, const Run* y) { return x->hardware.name == y->hardware.name; };
  return (one.machine.empty() || other.machine.empty()) &&
         std::find_first_of(a.jobs.begin(), a.jobs.end(), b.jobs.begin(), b.jobs.end(), share_hardware) !=
             a.jobs.end();
}

// Returns a clause such as "; it has a, b and 3 more" for each shard.
std::map<int, std::string> describe_shards(const Split& planned) {
  std::map<int, std::vector<std::string>> labels;
  for (const auto& [name, shard] : planned.commands) labels[shard].push_back(shorten(name, kLabelBytes));
  for (const auto& [id, shard] : planned.cases) labels[shard].push_back(shorten(id.label(), kLabelBytes));
  std::map<int, std::string> texts;
  for (auto& [shard, names] : labels) {
    const std::size_t more = names.size() - std::min(names.size(), kCasesNamed);
    names.resize(names.size() - more);
    texts[shard] = "; it has " + join(names, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
  }
  return texts;
}

void add_absent_shards(MachineShards& shards, const std::map<int, std::string>& contents) {
  std::set<int> present;
  for (const Run* job : shards.jobs) {
    const int index = shard_of(*job).index;
    present.insert(index);
    if (job->interrupted && job->jobs() > 1)
      shards.absent.push_back(shards.absence({shards.job_name(index)}, "it was stopped before its end"));
  }
  const auto missing = static_cast<std::size_t>(shard_of(shards).count) - present.size();
  const std::size_t named = std::min<std::size_t>(missing, kMostJobs);
  for (int index = 0, left = static_cast<int>(named); left > 0;) {
    if (present.contains(++index)) continue;
    const auto content = contents.find(index);
    shards.absent.push_back(shards.absence(
        {shards.job_name(index)}, "it never reported" + (content == contents.end() ? "" : content->second)));
    --left;
  }
  if (missing > named)
    shards.absent.push_back(shards.absence({count_of(missing - named, "more shard")}, "they never reported"));
}

void add_absent_machines(const std::vector<std::string>& present, int expected,
                         const std::vector<std::string>& names, std::vector<Row>& rows) {
  for (const std::string& name : names) {
    if (!contains(present, name)) rows.push_back(absent_machine(name));
  }
  if (!names.empty() || std::ssize(present) >= expected) return;
  if (present.empty()) return rows.push_back(absence_row({"every job"}, "none reported"));
  rows.push_back(absence_row({fmt::format("{} of {} machines", expected - std::ssize(present), expected)},
                             fmt::format("only {} reported", join(present, ", "))));
}

}  // namespace

Row absence_row(CaseId id, std::string note) {
  return {.id = std::move(id),
          .metric = "status",
          .evidence = Evidence::exact,
          .verdict = RowVerdict::missing,
          .blocks = true,
          .note = std::move(note)};
}

Row absent_machine(const std::string& name) {
  return absence_row({"machine " + name}, "none of its jobs reported");
}

bool MachineShards::has_one_hardware() const {
  return std::ranges::all_of(
      jobs, [&](const Run* job) { return job->hardware.name == jobs.front()->hardware.name; });
}

std::string MachineShards::job_name(int index) const {
  const int count = shard_of(*this).count;
  return (count == 1 ? "the job" : fmt::format("shard {}/{}", index, count)) +
         (machine.empty() ? "" : " on " + machine);
}

Row MachineShards::absence(CaseId id, std::string note) const {
  Row row = absence_row(std::move(id), std::move(note));
  if (has_one_hardware()) row.hardware = jobs.front()->hardware.name;
  return row;
}

MissingShards find_missing_shards(const Runs& runs, const std::optional<ShardPlan>& plan, Repeats repeats) {
  const auto is_planned = [&](const MachineShards& shards) {
    return plan && plan->is_followed_by(*shards.jobs.front());
  };
  const std::map<int, std::string> contents = describe_shards(plan ? plan->split : Split{});
  std::vector<MachineShards> machines = group_by_machine(runs);
  for (MachineShards& shards : machines)
    add_absent_shards(shards, is_planned(shards) ? contents : decltype(contents){});
  if (repeats == Repeats::any_whole_one_counts)
    std::stable_partition(machines.begin(), machines.end(),
                          [](const MachineShards& shards) { return shards.absent.empty(); });

  MissingShards missing;
  Runs accounted_for;  // One job of each split whose machines have been counted, or were replaced.
  for (const MachineShards& shards : machines) {
    const auto replaces_it = [&](const MachineShards& kept) { return do_the_same_work(kept, shards); };
    if (!is_planned(shards) && std::ranges::any_of(missing.machines, replaces_it)) {
      accounted_for.push_back(shards.jobs.front());
    } else {
      missing.machines.push_back(shards);
    }
  }
  const auto machines_where = [&](const auto& wanted) {
    std::vector<std::string> names;
    for (const MachineShards& shards : missing.machines) {
      if (wanted(shards)) add_once(names, shards.machine);
    }
    return names;
  };
  if (plan)
    add_absent_machines(machines_where(is_planned), plan->machines, plan->machine_names,
                        missing.absent_machines);
  for (const MachineShards& shards : missing.machines) {
    const Run& job = *shards.jobs.front();
    const auto shares_split = [&](const Run* other) { return same_split(job, *other); };
    if (is_planned(shards) || std::ranges::any_of(accounted_for, shares_split)) continue;
    accounted_for.push_back(&job);
    const auto counts = [&](const MachineShards& other) {
      return shares_split(other.jobs.front()) ||
             (repeats == Repeats::any_whole_one_counts && shard_of(other).machines > 1 &&
              job.selection == other.jobs.front()->selection);
    };
    add_absent_machines(machines_where(counts), shard_of(job).machines, {}, missing.absent_machines);
  }
  std::ranges::stable_sort(missing.machines, {}, &MachineShards::machine);
  return missing;
}

}  // namespace pawl::judge
