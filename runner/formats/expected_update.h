// Rewriting numbers in expected_results.csv, and nothing else.
#pragma once

#include <cstddef>
#include <map>
#include <string>

namespace pawl::runner {

// Returns the file's bytes with new values, which are keyed by the index of their rows. Every other byte is
// kept. Throws InputError if the file holds bad bytes, or if the result would not read back as intended.
[[nodiscard]] std::string with_expected_values(const std::string& bytes, const std::string& source_name,
                                               const std::map<std::size_t, double>& values);

}  // namespace pawl::runner
