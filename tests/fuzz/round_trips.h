// What must hold of anything that a reader accepts.
#pragma once

#include <string>

#include "regress/judge/verdict.h"

namespace pawl::fuzz {

// Reads the bytes as a file of results. They must read back the same from a result file, and be fit to judge.
void read_results(const std::string& bytes);

void require_round_trip(const judge::Verdict& verdict);

}  // namespace pawl::fuzz
