// The `{filter}` of a command: a regular expression that selects cases.
#pragma once

#include <string>
#include <vector>

#include "core/process/process.h"
#include "core/results/run.h"

namespace pawl::runner {

inline constexpr const char* kEveryCase = ".";

// Whether the script of a shell_command() has `{filter}`, or reads PAWL_FILTER.
[[nodiscard]] bool takes_filter(const Command& command);

// The filter travels in PAWL_FILTER, so the shell never reads it as code.
[[nodiscard]] Command with_filter(Command command, const std::string& filter);

// Likewise `{output}` becomes the path of a file for the results.
[[nodiscard]] Command with_output(Command command, const fs::path& file);

// Selects at least the cases that these globs match.
[[nodiscard]] std::string filter_for_globs(const std::vector<std::string>& globs);

// From the narrowest. A tool's own names are known only as far as a case's name and params show them.
enum class FilterWidth { params, names, everything };

// Selects at least these cases. Google Benchmark, Go and any tool that searches a name read it alike.
[[nodiscard]] std::string filter_for(const std::vector<CaseId>& cases, FilterWidth width);

}  // namespace pawl::runner
