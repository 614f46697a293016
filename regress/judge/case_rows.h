// Judges one case, and makes a row for each of its metrics.
#pragma once

#include <string>
#include <vector>

#include "regress/judge/judge.h"

namespace pawl::judge {

struct Observation {
  const Run* run = nullptr;
  const CaseResult* result = nullptr;
};

struct CaseEvidence {
  std::string hardware;
  Observation head;               // Empty where only the base has the case.
  std::vector<Observation> base;  // The nearest commit's newest run comes first.
};

// Appends the case's rows and notes. A note may repeat an earlier one.
void judge_case(const CaseEvidence& evidence, const JudgeOptions& options, Verdict& verdict);

}  // namespace pawl::judge
