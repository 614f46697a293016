// Renders the contents of a profile's files, which docs/benchmarks.md describes.
#pragma once

#include <string>

#include "core/results/run.h"
#include "runner/profiles/recording.h"

namespace pawl::runner {

[[nodiscard]] std::string chrome_trace(const ProfileRecording& recording, const CaseId& id);

// These two need a recording with at least one level of memory.
[[nodiscard]] std::string memory_timeline(const ProfileRecording& recording, const CaseId& id);
[[nodiscard]] std::string memory_picture(const ProfileRecording& recording, const CaseId& id);

}  // namespace pawl::runner
