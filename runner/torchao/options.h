// What the command line says about model files, and what a planned case keeps of its file.
#pragma once

#include <optional>
#include <string>

#include "core/io/files.h"
#include "core/text/clock.h"
#include "core/text/did_you_mean.h"

namespace pawl::runner {

enum class Engine { native, torch, both };
inline constexpr EnumWords<Engine, 3> kEngineWords{"engine", {"native", "torch", "both"}};

// Each wins over the file's own key.
struct ModelOptions {
  std::optional<Engine> engine;
  std::optional<fs::path> output_dir;
  std::optional<Seconds> time_limit;
  bool writes_profiles = true;  // Not in a run that only prepares for pairing.
};

// Shared by the cases of one file.
struct ModelOrigin {
  std::string file;  // For messages.
  bool is_training = false;
  fs::path folder;  // Of its results and profiles.
  Seconds time_limit{};
  int repeat_n = 0;
};

}  // namespace pawl::runner
