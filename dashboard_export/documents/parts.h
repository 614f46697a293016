// What the documents of docs/reports.md have in common.
#pragma once

#include <span>
#include <string>

#include "core/text/json.h"
#include "dashboard_export/documents/dashboard_data.h"

namespace pawl::dashboard {

using Json = nlohmann::ordered_json;

// Puts the API's version before the members of `body`, which must have some.
[[nodiscard]] std::string document_text(const Json& body);

[[nodiscard]] Json case_json(const CaseId& id, const std::string& hardware);
[[nodiscard]] Json series_name_json(const SeriesId& series, const std::string& unit, Better better);
// `series` is an index in `data.series`.
[[nodiscard]] Json series_name_json(const DashboardData& data, std::size_t series);

// Rounds to the six digits that a chart can use. Whole numbers, which may be counts, keep all of theirs.
[[nodiscard]] Json rounded(std::optional<double> value);
[[nodiscard]] Json rounded_list(std::span<const double> values);
// Gives the text of that list, several times as fast.
[[nodiscard]] std::string rounded_text(std::span<const double> values);

// Why a case did not pass, cut to a few lines.
[[nodiscard]] std::string short_reason(const CaseResult& result);

// Gives empty text for a URL that is not http or https, because the pages turn the result into a link.
[[nodiscard]] std::string web_url(const std::string& url);

// The product of the numbers in "64x4096", by which shapes are ordered.
[[nodiscard]] double shape_size(const std::string& shape);

}  // namespace pawl::dashboard
