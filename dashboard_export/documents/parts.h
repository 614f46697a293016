// What the documents of docs/api.md have in common.
#pragma once

#include <span>
#include <string>

#include "core/text/json.h"
#include "dashboard_export/documents/dashboard_data.h"

namespace pawl::dashboard {

using Json = nlohmann::ordered_json;

// The members of `body`, behind the version.
[[nodiscard]] std::string document_text(Json body);

[[nodiscard]] Json case_json(const CaseId& id, const std::string& hardware);
[[nodiscard]] Json series_name_json(const SeriesId& series, const std::string& unit, Better better);
// Of one of the survey's series.
[[nodiscard]] Json series_name_json(const DashboardData& data, std::size_t series);

// To the digits that a chart can use. Whole numbers, which may be counts, keep all of theirs.
[[nodiscard]] Json rounded(std::optional<double> value);
[[nodiscard]] Json rounded_list(std::span<const double> values);

// Empty unless it is http or https, as the pages make it a link.
[[nodiscard]] std::string web_url(const std::string& url);

// The product of the numbers in "64x4096", by which shapes are ordered.
[[nodiscard]] double shape_size(const std::string& shape);
// Removes the parameter, and returns its value or empty text.
[[nodiscard]] std::string take_param(TextMap& params, const std::string& name);

}  // namespace pawl::dashboard
