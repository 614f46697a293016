// The values of --format on the commands that report.
#pragma once

#include "core/text/did_you_mean.h"

namespace pawl {

enum class Format { table, json, markdown, csv };
inline constexpr EnumWords<Format, 4> kFormatWords{"format", {"table", "json", "markdown", "csv"}};

}  // namespace pawl
