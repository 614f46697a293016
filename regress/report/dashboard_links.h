// The addresses of the dashboard's views. `site` is pawl.yml's URL; if it is empty, so is the result.
#pragma once

#include <string>

#include "core/results/run.h"

namespace pawl::report {

// What the dashboard calls a series. It is the same in every export, as comments and issues link to it.
[[nodiscard]] std::string public_id(const SeriesId& series);

[[nodiscard]] std::string series_url(const std::string& site, const SeriesId& series);
// Also empty unless these are the full hashes of two commits.
[[nodiscard]] std::string comparison_url(const std::string& site, const std::string& base,
                                         const std::string& head);

}  // namespace pawl::report
