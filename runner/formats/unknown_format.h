// Why a text holds no results that pawl can read, and what to do about it.
#pragma once

#include "runner/formats/result_text.h"

namespace pawl::runner {

// Whether it is a known tool's output, in a form that is meant for people.
[[nodiscard]] bool is_unsupported_report(const ResultText& source);

// Throws InputError.
[[noreturn]] void refuse(const ResultText& source);

}  // namespace pawl::runner
