// Renders a verdict in each output format.
#pragma once

#include <string>

#include "core/text/output_format.h"
#include "regress/judge/verdict.h"

namespace pawl::report {

// The terminal's table only counts the unchanged and inconclusive rows if they are many; the other formats
// list every row. Markdown is the comment without its marker and its size limit.
[[nodiscard]] std::string render_verdict(const judge::Verdict& verdict, Format format);

}  // namespace pawl::report
