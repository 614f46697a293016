// Builds the addresses of the dashboard's views. `site` is the URL in pawl.yml; if it is empty, so is the
// address.
#pragma once

#include <string>

#include "core/results/run.h"

namespace pawl::report {

// Returns the dashboard's id of a series. The id is the same in every export, as comments and issues link to
// it.
[[nodiscard]] std::string public_id(const SeriesId& series);

[[nodiscard]] std::string series_url(const std::string& site, const SeriesId& series);
// Returns empty text unless `base` and `head` are the full hashes of two different commits.
[[nodiscard]] std::string comparison_url(const std::string& site, const std::string& base,
                                         const std::string& head);
// Links to a line of a file on the repository's web page.
[[nodiscard]] std::string source_url(const std::string& repository, const std::string& commit,
                                     const std::string& file, int line);

}  // namespace pawl::report
