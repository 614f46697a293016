#include "regress/judge/shards/missing_shards.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/text/text.h"

namespace pawl::judge {
namespace {

using Runs = std::vector<const Run*>;

constexpr std::size_t kCasesNamed = 5;
constexpr std::size_t kLabelBytes = 120;

Shard shard_of(const Run& run) { return run.shard.value_or(Shard{}); }
Shard shard_of(const MachineShards& machine_shards) { return shard_of(*machine_shards.jobs.front()); }

bool same_selection(const Run& a, const Run& b) {
  const auto fields = [](const Selection& s) { return std::tie(s.suites, s.globs, s.tags, s.params); };
  return fields(a.selection) == fields(b.selection);
}

bool same_split(const Run& a, const Run& b) {
  const Shard one = shard_of(a);
  const Shard other = shard_of(b);
  return one.plan == other.plan && one.count == other.count && one.machines == other.machines &&
         (!one.plan.empty() || same_selection(a, b));
}

// A hosted runner's hardware varies from job to job, so hardware tells nameless machines apart only
// where there must be several.
bool are_on_several_machines(const Run& run, const Runs& runs) {
  if (!shard_of(run).plan.empty()) return shard_of(run).machines > 1;
  std::map<int, std::string> hardware_of_shard;
  return shard_of(run).count == 1 || std::any_of(runs.begin(), runs.end(), [&](const Run* other) {
           if (!other->machine.empty() || !same_split(run, *other)) return false;
           const std::string& hardware = other->hardware.name;
           return hardware_of_shard.try_emplace(shard_of(*other).index, hardware).first->second != hardware;
         });
}

// The machine with the newest job comes first.
std::vector<MachineShards> crews_of(const Runs& runs) {
  std::vector<MachineShards> machines;
  for (const Run* run : runs) {
    const std::string machine =
        run->machine.empty() && are_on_several_machines(*run, runs) ? run->hardware.name : run->machine;
    auto machine_shards = std::find_if(machines.begin(), machines.end(), [&](const MachineShards& known) {
      return known.machine == machine && same_split(*known.jobs.front(), *run);
    });
    if (machine_shards == machines.end())
      machine_shards = machines.insert(machine_shards, MachineShards{machine});
    const auto precedes = [](const Run* a, const Run* b) { return shard_of(*a).index < shard_of(*b).index; };
    const auto place =
        std::lower_bound(machine_shards->jobs.begin(), machine_shards->jobs.end(), run, precedes);
    if (place == machine_shards->jobs.end() || precedes(run, *place)) machine_shards->jobs.insert(place, run);
  }
  return machines;
}

bool do_the_same_work(const MachineShards& a, const MachineShards& b) {
  const Run& one = *a.jobs.front();
  const Run& other = *b.jobs.front();
  if (!same_selection(one, other) || same_split(one, other)) return false;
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

void add_absent_shards(MachineShards& machine_shards, const std::map<int, std::string>& contents) {
  std::set<int> present;
  for (const Run* job : machine_shards.jobs) {
    const int index = shard_of(*job).index;
    present.insert(index);
    if (job->interrupted && job->jobs() > 1)
      machine_shards.absent.push_back(
          machine_shards.absence({machine_shards.job_name(index)}, "it was stopped before its end"));
  }
  const auto missing = static_cast<std::size_t>(shard_of(machine_shards).count) - present.size();
  const std::size_t named = std::min<std::size_t>(missing, kMostJobs);
  for (int index = 0, left = static_cast<int>(named); left > 0;) {
    if (present.contains(++index)) continue;
    const auto content = contents.find(index);
    machine_shards.absent.push_back(
        machine_shards.absence({machine_shards.job_name(index)},
                               "it never reported" + (content == contents.end() ? "" : content->second)));
    --left;
  }
  if (missing > named)
    machine_shards.absent.push_back(
        machine_shards.absence({count_of(missing - named, "more shard")}, "they never reported"));
}

void add_absent_machines(const std::vector<std::string>& present, int expected,
                         const std::vector<std::string>& names, std::vector<Row>& rows) {
  for (const std::string& name : names) {
    if (!contains(present, name))
      rows.push_back(absence_row({"machine " + name}, "none of its jobs reported"));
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

bool MachineShards::has_one_hardware() const {
  return std::all_of(jobs.begin(), jobs.end(),
                     [&](const Run* job) { return job->hardware.name == jobs.front()->hardware.name; });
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
  const auto is_planned = [&](const MachineShards& machine_shards) {
    return plan && plan->is_followed_by(*machine_shards.jobs.front());
  };
  const std::map<int, std::string> contents = describe_shards(plan ? plan->split : Split{});
  std::vector<MachineShards> machines = crews_of(runs);
  for (MachineShards& machine_shards : machines)
    add_absent_shards(machine_shards, is_planned(machine_shards) ? contents : decltype(contents){});
  if (repeats == Repeats::any_whole_one_counts)
    std::stable_partition(machines.begin(), machines.end(),
                          [](const MachineShards& machine_shards) { return machine_shards.absent.empty(); });

  MissingShards roll;
  Runs accounted_for;  // One job of each split whose machines have been counted, or were replaced.
  for (const MachineShards& machine_shards : machines) {
    const auto replaces_it = [&](const MachineShards& kept) {
      return do_the_same_work(kept, machine_shards);
    };
    if (!is_planned(machine_shards) && std::any_of(roll.machines.begin(), roll.machines.end(), replaces_it)) {
      accounted_for.push_back(machine_shards.jobs.front());
    } else {
      roll.machines.push_back(machine_shards);
    }
  }
  const auto machines_where = [&](const auto& wanted) {
    std::vector<std::string> names;
    for (const MachineShards& machine_shards : roll.machines) {
      if (wanted(machine_shards)) add_once(names, machine_shards.machine);
    }
    return names;
  };
  if (plan)
    add_absent_machines(machines_where(is_planned), plan->machines, plan->machine_names,
                        roll.absent_machines);
  for (const MachineShards& machine_shards : roll.machines) {
    const Run& job = *machine_shards.jobs.front();
    const auto shares_split = [&](const Run* other) { return same_split(job, *other); };
    if (is_planned(machine_shards) || std::any_of(accounted_for.begin(), accounted_for.end(), shares_split))
      continue;
    accounted_for.push_back(&job);
    const auto counts = [&](const MachineShards& other) {
      return shares_split(other.jobs.front()) ||
             (repeats == Repeats::any_whole_one_counts && shard_of(other).machines > 1 &&
              same_selection(job, *other.jobs.front()));
    };
    add_absent_machines(machines_where(counts), shard_of(job).machines, {}, roll.absent_machines);
  }
  std::stable_sort(roll.machines.begin(), roll.machines.end(),
                   [](const MachineShards& a, const MachineShards& b) { return a.machine < b.machine; });
  return roll;
}

}  // namespace pawl::judge
