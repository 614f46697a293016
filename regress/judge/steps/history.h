// What the baseline branch's earlier runs add to a verdict: noise, drift and flaky cases.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/config/tolerances.h"
#include "regress/judge/series_values.h"
#include "regress/judge/steps/failures.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

struct History {
  std::vector<std::string> notes;  // These notes tell the verdict's reader which runs were left out.
  std::vector<std::string> commits;
  std::map<SeriesId, SeriesValues> series;  // Their readings hold places in `commits`.
  // The cases that fail at the head, by hardware and id.
  std::map<std::pair<std::string, CaseId>, CaseHistory> cases;
};

// Judges each noisy row again where its series' noise can be learnt, unless it was paired; notes
// drift; and excuses the failures of flaky cases. `jobs` is how many jobs share the budget of false alarms.
void apply_history(Verdict& verdict, const History& history, const std::vector<Rule>& rules,
                   std::size_t jobs = 1);

// Gives each row the last values of its series, one for each commit, for its sparkline.
void add_recent_values(Verdict& verdict, const std::map<SeriesId, SeriesValues>& series);

}  // namespace pawl::judge
