// Reads histories from CSV with the columns series,index,value.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace pawl::runner {

struct CsvSeries {
  std::string name;
  std::vector<std::int64_t> indexes;  // The indexes ascend, and keep the file's gaps.
  std::vector<double> values;         // Each index has one value.
};

// Returns the series in the order of their first rows. A row whose value is empty or NaN is left out, with a
// warning. `text` has been through decode_text. Throws InputError.
[[nodiscard]] std::vector<CsvSeries> parse_series_csv(std::string text, const std::string& source_name);

}  // namespace pawl::runner
