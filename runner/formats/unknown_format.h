// Explains why a text holds no results that pawl can read, and what to do about it.
#pragma once

#include "runner/formats/result_text.h"

namespace pawl::runner {

// Whether the source is a known tool's output, in a form that is meant for people.
[[nodiscard]] bool is_unsupported_report(const ResultText& source);

// Throws the InputError that explains the source best.
[[noreturn]] void refuse(const ResultText& source);

}  // namespace pawl::runner
