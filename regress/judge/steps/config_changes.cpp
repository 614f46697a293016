#include "regress/judge/steps/config_changes.h"

#include <fmt/core.h>
#include <algorithm>
#include <map>
#include <set>

#include "core/results/units.h"
#include "core/text/text.h"

namespace pawl::judge {
namespace {

std::vector<std::string> loosenings(const Policy& base, const Policy& head, const std::string& unit) {
  const auto amount = [&](double tolerance) {
    return is_decibels(unit) ? fmt::format("{} dB", tolerance) : format_percent(tolerance);
  };
  std::vector<std::string> found;
  if (head.tolerance > base.tolerance) {
    found.push_back(fmt::format("tolerance {} → {}", amount(base.tolerance), amount(head.tolerance)));
  } else if (head.paired_tolerance > base.paired_tolerance) {
    found.push_back(fmt::format("paired_tolerance {} → {}", amount(base.paired_tolerance),
                                amount(head.paired_tolerance)));
  }
  const Action before = base.action.value_or(Action::block);
  const Action after = head.action.value_or(Action::block);
  if (after > before)
    found.push_back(fmt::format("action {} → {}", kActionWords.name(before), kActionWords.name(after)));
  if (head.better && head.better != base.better)
    found.push_back("better: " + kBetterWords.name(*head.better));
  return found;
}

std::vector<std::string> loosenings(const Expected& base, const Expected& head) {
  std::vector<std::string> found;
  if (head.skip != nullptr && base.skip == nullptr) found.emplace_back("skipped");
  for (const Status status : {Status::failed, Status::timeout, Status::inaccurate}) {
    if (head.allows(status) && !base.allows(status)) add_once(found, "expected to fail");
  }
  if (head.timeout && (!base.timeout || *head.timeout > *base.timeout)) {
    found.push_back(fmt::format("timeout {} → {}",
                                base.timeout ? format_duration(*base.timeout) : "as configured",
                                format_duration(*head.timeout)));
  }
  if (head.accuracy_multiplier > base.accuracy_multiplier)
    found.push_back(
        fmt::format("accuracy_multiplier {} → {}", base.accuracy_multiplier, head.accuracy_multiplier));
  for (const auto& [metric, entry] : base.counts) {
    if (!head.counts.contains(metric)) found.push_back(fmt::format("no count of {}", metric));
  }
  // A new count takes the place of the comparison with the base, so it can let a regression through.
  for (const auto& [metric, entry] : head.counts) {
    const auto before = base.counts.find(metric);
    const double count = entry->counts.at(metric);
    if (before == base.counts.end()) {
      found.push_back(fmt::format("{} set to {}", metric, count));
    } else if (before->second->counts.at(metric) != count) {
      found.push_back(fmt::format("{} {} → {}", metric, before->second->counts.at(metric), count));
    }
  }
  return found;
}

std::string cases_text(const std::set<CaseId>& ids) {
  return ids.begin()->label() + (ids.size() == 1 ? "" : " and " + count_of(ids.size() - 1, "other case"));
}

void note_expectations(const Config& base, const Config& head, const std::vector<Row>& rows,
                       std::vector<std::string>& notes) {
  std::map<std::string, std::set<CaseId>> affected;
  for (const Row& row : rows) {
    const std::vector<std::string> changes = loosenings(expected_of(base.expectations, row.id, row.hardware),
                                                        expected_of(head.expectations, row.id, row.hardware));
    if (!changes.empty()) affected[join(changes, ", ")].insert(row.id);
  }
  for (const auto& [change, ids] : affected)
    notes.push_back(fmt::format("This change alters what is expected of {}: {}.", cases_text(ids), change));
}

void note_entries(const Config& base, const Config& head, std::vector<std::string>& notes) {
  for (const BenchmarkEntry& entry : base.benchmarks) {
    const auto is_named_alike = [&](const BenchmarkEntry& kept) { return kept.name == entry.name; };
    const auto is_kept = [&](const BenchmarkEntry& kept) {
      return is_named_alike(kept) && kept.runs_like(entry) && kept.settings == entry.settings;
    };
    const auto namesake = std::ranges::find_if(head.benchmarks, is_named_alike);
    if (namesake == head.benchmarks.end()) {
      add_once(notes, fmt::format("This change removes '{}' from the benchmarks.", entry.name));
    } else if (namesake->only && namesake->only != entry.only) {
      add_once(notes, fmt::format("This change runs '{}' only for '{}'.", entry.name,
                                  kRunKindWords.name(*namesake->only)));
    } else if (std::ranges::none_of(head.benchmarks, is_kept)) {
      add_once(notes, fmt::format("This change edits how '{}' is run.", entry.name));
    }
  }
}

void note_settings(const Config& base, const Config& head, std::vector<std::string>& notes) {
  const auto note = [&](bool applies, const std::string& text) {
    if (applies) notes.push_back(fmt::format("This change {}.", text));
  };
  const auto cut = [&](const char* key, Seconds before, Seconds after) {
    note(after < before,
         fmt::format("cuts '{}' from {} to {}", key, format_duration(before), format_duration(after)));
  };
  const auto has_more = [](const std::vector<std::string>& before, const std::vector<std::string>& after) {
    return std::ranges::any_of(after, [&](const std::string& item) { return !contains(before, item); });
  };
  cut("budget", base.budget, head.budget);
  cut("case_budget", base.case_budget, head.case_budget);
  note(head.proof_margin > base.proof_margin,
       fmt::format("widens 'proof_margin' from {} to {}", format_percent(base.proof_margin),
                   format_percent(head.proof_margin)));
  note(head.on_undecided == OnUndecided::warn && base.on_undecided != OnUndecided::warn,
       "lets an undecided verdict through, by 'on_undecided: warn'");
  note(head.build != base.build,
       "edits 'build'; where the base can follow the new one, what the edit costs is not measured");
  note(head.baseline != base.baseline, "edits 'baseline'");
  note(head.hardware_aliases.name_by_key != base.hardware_aliases.name_by_key, "edits 'hardware_aliases'");
  note(has_more(base.inputs, head.inputs), "adds to 'inputs', which both sides share");
  note(has_more(base.pass_env, head.pass_env), "adds to 'pass_env', which lets secrets reach the benchmarks");
  note(base.require_baseline && !head.require_baseline, "turns require_baseline off");
}

std::optional<std::string> intended_word(const std::string& glob, const std::set<std::string>& words) {
  const bool is_prefix = glob.ends_with('*');
  const std::string stem = is_prefix ? glob.substr(0, glob.size() - 1) : glob;
  if (stem.size() < 4 ||
      std::ranges::any_of(words, [&](const std::string& word) { return glob_match(glob, word); })) {
    return std::nullopt;
  }
  for (const std::string& word : words) {
    if (!is_prefix && is_near_miss(stem, word)) return word;
    for (std::size_t length = stem.size() + 1; is_prefix && length + 1 >= stem.size(); --length) {
      if (is_near_miss(stem, word.substr(0, length))) return word.substr(0, length) + "*";
    }
  }
  return std::nullopt;
}

// Returns a row of the metric that the rule names, if the rule's tolerance fits no such row.
const Row* row_in_other_scale(const Rule& rule, const std::vector<Row>& rows) {
  if (!rule.tolerance) return nullptr;
  const Row* found = nullptr;
  for (const Row& row : rows) {
    if (row.metric != rule.metric || !row.head || !row.id.matches(rule.match)) continue;
    if (rule.tolerance->fits(rule.metric, row.metric, row.unit)) return nullptr;
    found = &row;
  }
  return found;
}

}  // namespace

std::vector<std::string> loosened_rules(const Config& base, const Config& head,
                                        const std::vector<Row>& rows) {
  std::map<std::string, std::set<CaseId>> affected;
  for (const Row& row : rows) {
    const std::vector<std::string> changes =
        loosenings(row.policy(base.rules), row.policy(head.rules), row.unit);
    if (!changes.empty()) affected[fmt::format("{} ({})", row.metric, join(changes, ", "))].insert(row.id);
  }
  std::vector<std::string> notes;
  notes.reserve(affected.size());
  for (const auto& [change, ids] : affected)
    notes.push_back(fmt::format("This change loosens the rule on {} for {}.", change, cases_text(ids)));
  note_expectations(base, head, rows, notes);
  note_entries(base, head, notes);
  note_settings(base, head, notes);
  return notes;
}

std::vector<std::string> misspelt_rules(const std::vector<Rule>& rules, const std::vector<Row>& rows) {
  if (rules.empty()) return {};
  std::set<std::string> names;
  std::set<std::string> metrics;
  for (const Row& row : rows) {
    names.insert(row.id.name);
    metrics.insert(row.metric);
  }
  std::vector<std::string> warnings;
  for (const Rule& rule : rules) {
    const auto check = [&](const char* kind, const std::string& glob, const std::set<std::string>& words) {
      if (const std::optional<std::string> word = intended_word(glob, words)) {
        warnings.push_back(fmt::format("{}: this rule's '{}' matches no {}; did you mean '{}'?", rule.place,
                                       glob, kind, *word));
      }
    };
    if (rule.match.find('[') == std::string::npos) check("benchmark", rule.match, names);
    check("metric", rule.metric, metrics);
    if (const Row* row = row_in_other_scale(rule, rows)) {
      warnings.push_back(fmt::format("{}: this rule's tolerance does not fit '{}'; write it {}", rule.place,
                                     rule.metric, is_decibels(row->unit) ? "in dB" : "as a percentage"));
    }
  }
  return warnings;
}

}  // namespace pawl::judge
