// pawl's own result file, as docs/formats.md describes it.
#pragma once

#include <string>
#include <vector>

#include "core/results/run.h"
#include "core/text/json.h"

namespace pawl {

inline constexpr int kResultFileVersion = 1;

// Reads one result file, or a list of them. Throws InputError.
[[nodiscard]] std::vector<Run> read_result_file(const JsonValue& document);

// Refuses a document whose "pawl" key is absent or above `newest`. `kind` is such as "result file".
void check_format_version(const JsonValue& document, const std::string& kind, int newest);

// These read and write the `name`, `params` and `version` members of an object.
[[nodiscard]] CaseId read_case_id(const JsonValue& object);
void write_case_id(const CaseId& id, nlohmann::ordered_json& object);

// Reads a function's `line` member, which is 0 if absent.
[[nodiscard]] int read_line_number(const JsonValue& object);
[[nodiscard]] double read_cost(const JsonValue& value);

[[nodiscard]] Metric read_metric(const JsonValue& object);

[[nodiscard]] std::string result_file_text(const Run& run);
// One run gives a result file, and several a list of them.
[[nodiscard]] std::string result_file_text(const std::vector<Run>& runs);

// Returns the run's own id, or else a hash of its content, commit and hardware.
[[nodiscard]] std::string run_id(const Run& run);

}  // namespace pawl
