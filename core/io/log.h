// Prints messages for people on standard error, with control characters made harmless.
#pragma once

#include <string_view>

namespace pawl {

void inform(std::string_view message);
void warn(std::string_view message);
void report_error(std::string_view message);

}  // namespace pawl
