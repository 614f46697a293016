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

// Each option wins over the file's own key.
struct ModelOptions {
  std::optional<Engine> engine;
  std::optional<fs::path> output_dir;
  std::optional<Seconds> time_limit;
  bool writes_profiles = true;  // False in a run that only prepares for pairing.
};

// What the cases of one model file share.
struct ModelOrigin {
  std::string file;  // The path as messages show it.
  bool is_training = false;
  fs::path folder;  // Where the file's results and profiles go.
  Seconds time_limit{};
  int repeat_n = 0;
};

}  // namespace pawl::runner
