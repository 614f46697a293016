// Regressions that a reviewed line accepts.
#pragma once

#include <vector>

#include "core/config/acceptances.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// A regression within the bound of a line that is not spent stays `regressed`, but does not block. With
// `offer_lines`, each one that still blocks gets the line that would accept it, with no reason yet.
void apply_acceptances(Verdict& verdict, const std::vector<Acceptance>& acceptances, bool offer_lines);

}  // namespace pawl::judge
