// torchao's microbenchmark configuration, as docs/models.md describes it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/config.h"
#include "runner/plan/grid.h"
#include "runner/torchao/options.h"
#include "runner/torchao/shapes.h"

namespace pawl::runner {

inline constexpr const char* kBaselineRecipe = "baseline";
inline constexpr const char* kNoSparsity = "none";

// A recipe and a sparsity, both as the file writes them.
struct RecipePair {
  Located recipe;
  std::string sparsity = kNoSparsity;
};

// One item of `model_params`.
struct ModelEntry {
  std::string name;  // Empty if the item has no name.
  Located model;
  std::optional<Located> text;
  TextMap params;  // dtype, device, compile_mode, and training's options.
  std::vector<std::string> modes;
  std::vector<ShapeSet> shapes;
  std::optional<Engine> engine;
  bool traces = false;
  bool profiles_memory = false;
  CaseSettings settings;
  std::string place;
};

struct ModelFile {
  bool is_training = false;
  fs::path output_dir;  // As written.
  Seconds time_limit{};
  int repeat_n = 0;
  std::vector<RecipePair> recipes;
  std::vector<ModelEntry> entries;
};

// Tells a model file from a suite file. Returns false for a file that cannot be read.
[[nodiscard]] bool is_model_file(const fs::path& file);

// Throws InputError.
[[nodiscard]] ModelFile parse_model_file(const std::string& text, const std::string& source_name);

// Returns where ".py" ends in "model.py" or "model.py:factory", and 0 for any other model or recipe.
[[nodiscard]] std::size_t end_of_script(const std::string& name);
// Returns whether the name is a script or a Hugging Face model.
[[nodiscard]] bool needs_torch(const std::string& name);

// Returns the device in lower case, such as "cuda:1". Throws InputError at `place` unless PyTorch has such a
// device.
[[nodiscard]] std::string device_named(const std::string& word, const std::string& place);

// Returns "torch.bfloat16" for "bf16".
[[nodiscard]] std::string torch_dtype_of(const std::string& dtype);

}  // namespace pawl::runner
