// Tells how much memory the worker uses, and how much more it may have.
#pragma once

#include <filesystem>
#include <string>

namespace pawl::sdk::detail {

// Bytes that can be allocated: the least of what the machine, the control group and ulimit allow.
// `system` is the folder that holds proc/ and sys/.
double available_memory(const std::filesystem::path& system = "/");

// The most that this process has had resident, in bytes.
double peak_resident_memory();

// Formats a size such as "1.5 GiB".
std::string gibibytes(double bytes);

}  // namespace pawl::sdk::detail
