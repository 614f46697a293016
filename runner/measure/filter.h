// Fills in a command's `{filter}`, a regular expression that selects cases, and its `{output}`.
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

// Makes `{output}` the path of a file for the results. The path travels in PAWL_OUTPUT.
[[nodiscard]] Command with_output(Command command, const fs::path& file);

// Returns a filter that selects at least the cases that these globs match.
[[nodiscard]] std::string filter_for_globs(const std::vector<std::string>& globs);

// How much a filter selects, from the narrowest. A wider one may be needed, as pawl can only guess a tool's
// own name for a case.
enum class FilterWidth { params, names, everything };

// Returns a filter that selects at least these cases. Google Benchmark, Go and any tool that searches a name
// read it alike.
[[nodiscard]] std::string filter_for(const std::vector<CaseId>& cases, FilterWidth width);

}  // namespace pawl::runner
