// Lets through the regressions that a line of pawl-accepted.yml accepts.
#pragma once

#include <vector>

#include "core/config/acceptances.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// A regression within the bound of a line that the base lacks stays `regressed`, but does not block.
void apply_acceptances(Verdict& verdict, const std::vector<Acceptance>& acceptances);

// Gives each regression that still blocks the line that would accept it, with no reason yet.
void offer_accept_lines(Verdict& verdict);

}  // namespace pawl::judge
