// What a reviewer should know about the rules themselves.
#pragma once

#include <string>
#include <vector>

#include "core/config/config.h"
#include "regress/judge/verdict.h"

namespace pawl::judge {

// Returns a sentence for each way in which `head` lets through what `base` would not.
[[nodiscard]] std::vector<std::string> loosened_rules(const Config& base, const Config& head,
                                                      const std::vector<Row>& rows);

// Returns a warning for each rule that matches no row but would with one letter changed, and for each
// tolerance in the wrong unit for its metric. Neither is an error, as the rule may be for a case that this
// run did not select.
[[nodiscard]] std::vector<std::string> misspelt_rules(const std::vector<Rule>& rules,
                                                      const std::vector<Row>& rows);

}  // namespace pawl::judge
