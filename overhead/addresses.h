// Names the code at a process's addresses.
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "core/results/stacks.h"
#include "overhead/symbols.h"

namespace pawl::overhead {

// The frames at each address: a function, and then the functions that were inlined into it there.
using AddressFrames = std::map<std::uint64_t, std::vector<Frame>>;

// Fills in the frames of each address. `maps` is a copy of the process's memory map. An address in a program
// or library whose name matches a glob of `left_out` gets no frame.
void name_addresses(AddressFrames& addresses, const fs::path& maps, const SourceNames& sources,
                    const std::vector<std::string>& left_out);

}  // namespace pawl::overhead
