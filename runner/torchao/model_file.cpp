#include "runner/torchao/model_file.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <set>

#include "core/io/log.h"
#include "core/io/read_file.h"
#include "core/text/text.h"
#include "runner/torchao/keys.h"

namespace pawl::runner {
namespace {

using Words = std::vector<std::string>;

constexpr int kModelFileVersion = 1;
// GitHub ends a hosted runner's job after six hours.
constexpr Seconds kDefaultTimeLimit{6 * 3600};
constexpr const char* kRecipesKey = "quantization_config_recipe_names";
constexpr const char* kSparsitiesKey = "sparsity_config_recipe_names";

struct Dtype {
  const char* own;
  const char* torch;
  const char* alias;
};

constexpr std::array<Dtype, 4> kDtypes{{{"bf16", "bfloat16", "bf16"},
                                        {"fp16", "float16", "half"},
                                        {"fp32", "float32", "float"},
                                        {"fp64", "float64", "double"}}};

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Words scaling_type_keys() {
  return {"scaling_type_input", "scaling_type_weight", "scaling_type_grad_output"};
}

// These keys stand at the top of the file for every entry, or in an entry for that one alone.
Words shared_keys() {
  return scaling_type_keys() +
         Words{"scaling_granularity", "use_fast_accum", "engine", "max_time", "timeout"};
}

Words entry_keys() {
  return {"name",   "matrix_shapes", "high_precision_dtype", "use_torch_compile",      "torch_compile_mode",
          "device", "model_type",    "enable_profiler",      "enable_memory_profiler", "text"};
}

Words file_keys() {
  return {"benchmark_mode", "output_dir", kRecipesKey,  kSparsitiesKey,
          "model_params",   "repeat_n",   "time_limit", "pawl"};
}

// torchao would pass over a key that is indented wrongly, and measure something else.
void refuse_misplaced(const YamlValue& map, const Words& keys, const char* remedy) {
  for (const std::string& key : keys) {
    if (const std::optional<YamlValue> value = map.find(key))
      throw InputError(value->key_place(), fmt::format("'{}' has no effect here; {}", key, remedy));
  }
}

std::optional<std::string> word_at(const YamlValue& map, const std::string& key, const Words& words) {
  const std::optional<YamlValue> value = map.find(key);
  if (!value) return std::nullopt;
  return words[choose_word(key, value->text(), words, value->place())];
}

bool is_set(const YamlValue& map, const std::string& key) {
  const std::optional<YamlValue> value = map.find(key);
  return value && value->boolean();
}

std::vector<Located> names_at(const YamlValue& map, const std::string& key) {
  std::vector<Located> names;
  for (const YamlValue& item : map.items_at(key)) {
    if (!item.is_null()) names.push_back({item.text(), item.place()});
  }
  return names;
}

bool mentions(const std::string& text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return lower(text).find(part) != npos; });
}

// Where torchao would run nothing, 2:4 is measured on the unquantized weights.
std::vector<Located> partners_of(const Located& sparsity, const std::vector<Located>& recipes) {
  if (mentions(sparsity.text, {"block"})) return {{kBaselineRecipe}};
  if (!mentions(sparsity.text, {"semi", "2:4"}))
    throw InputError(sparsity.place,
                     unknown_word("sparsity", sparsity.text, {"semi-sparse", "2:4", "block"}));
  std::vector<Located> partners = recipes;
  std::erase_if(partners, [](const Located& recipe) {
    return recipe.text != kBaselineRecipe && !mentions(recipe.text, {"marlin", "int8dq", "float8dq"});
  });
  if (partners.empty()) partners.push_back({kBaselineRecipe});
  return partners;
}

// Returns the pairs that torchao runs: the baseline, each recipe dense, and each sparsity with the recipes
// that take it. Throws InputError.
std::vector<RecipePair> pair_recipes(std::vector<Located> recipes, const std::vector<Located>& sparsities) {
  std::vector<RecipePair> pairs{{{kBaselineRecipe}}};
  std::set<std::pair<std::string, std::string>> seen{{kBaselineRecipe, kNoSparsity}};
  const auto add = [&](const RecipePair& pair, const std::string& place) {
    if (const auto excess = limits::name_excess("recipe", pair.recipe.text.size() + pair.sparsity.size()))
      throw InputError(place, *excess);
    if (seen.emplace(pair.recipe.text, pair.sparsity).second) pairs.push_back(pair);
    if (pairs.size() <= limits::kModelCases) return;
    throw InputError(
        place,
        fmt::format("the recipes and sparsities make more than {} cases, which is the limit; list fewer",
                    limits::kModelCases));
  };
  for (Located& recipe : recipes) {
    const bool is_several = recipe.text.find_first_of(", ") != npos && !mentions(recipe.text, {".py"});
    if (recipe.text.empty() || is_several) {
      throw InputError(recipe.place,
                       fmt::format("'{}' is not one recipe; write a list, such as [int8wo, int8dq]",
                                   shorten(recipe.text, 80)));
    }
    if (lower(recipe.text) == kBaselineRecipe) recipe.text = kBaselineRecipe;
    add({recipe}, recipe.place);
  }
  std::set<std::string> paired;
  for (const Located& sparsity : sparsities) {
    if (lower(sparsity.text) == kNoSparsity || !paired.insert(sparsity.text).second) continue;
    for (const Located& recipe : partners_of(sparsity, recipes)) add({recipe, sparsity.text}, sparsity.place);
  }
  return pairs;
}

std::string read_dtype(const YamlValue& value) {
  std::string word = lower(value.text());
  if (word.starts_with("torch.")) word.erase(0, word.find('.') + 1);
  Words known;
  for (const Dtype& dtype : kDtypes) {
    if (word == dtype.own || word == dtype.torch || word == dtype.alias) return dtype.own;
    known.push_back(torch_dtype_of(dtype.own));
  }
  value.fail(unknown_word("high_precision_dtype", value.text(), known));
}

// Files since 2026 have no `use_torch_compile`, and are measured both ways.
Words read_modes(const YamlValue& entry) {
  if (const std::optional<YamlValue> compiles = entry.find("use_torch_compile"))
    return {compiles->boolean() ? "compiled" : "eager"};
  return entry.find("torch_compile_mode") ? Words{"eager", "compiled"} : Words{"eager"};
}

// No built-in model has a slash in its name, so OWNER/NAME can only be on the Hub.
std::string model_named(const std::string& text) {
  return !needs_torch(text) && text.find('/') != npos ? "hf:" + text : text;
}

void read_scaling(const YamlValue& map, TextMap& params) {
  for (const std::string& key : scaling_type_keys()) {
    if (const auto type = word_at(map, key, {"dynamic", "disabled"})) params[key] = *type;
  }
  if (const auto granularity = word_at(map, "scaling_granularity", {"tensorwise", "rowwise", "axiswise"}))
    params["scaling_granularity"] = *granularity == "axiswise" ? "rowwise" : *granularity;
  if (const auto fast = map.find("use_fast_accum"))
    params["use_fast_accum"] = fast->boolean() ? "true" : "false";
}

void read_shared(const YamlValue& map, bool is_training, ModelEntry& entry) {
  if (is_training) read_scaling(map, entry.params);
  if (const auto engine = map.word_at("engine", kEngineWords)) entry.engine = engine;
  entry.settings =
      CaseSettings{.max_time = map.duration_at("max_time"), .timeout = map.duration_at("timeout")}.over(
          entry.settings);
}

ModelEntry read_entry(const YamlValue& map, bool is_training, ModelEntry entry) {
  if (!map.is_map()) map.fail("start each entry of 'model_params' with '- name: '");
  refuse_misplaced(map, {"compile"}, "write 'use_torch_compile: true', and the mode as 'torch_compile_mode'");
  refuse_misplaced(map, {"shapes", "min_power", "max_power"}, "put it in an entry of 'matrix_shapes'");
  refuse_misplaced(map, file_keys(), "move it to the top level of the file");
  check_keys(map, entry_keys() + shared_keys());
  read_shared(map, is_training, entry);
  entry.place = map.place();
  entry.name = map.text_at("name").value_or("");
  const std::optional<YamlValue> model = map.find("model_type");
  entry.model = model ? Located{model_named(model->text()), model->place()} : Located{"linear", entry.place};
  if (const auto text = map.find("text")) entry.text = {text->text(), text->place()};
  const std::optional<YamlValue> dtype = map.find("high_precision_dtype");
  entry.params["dtype"] = dtype ? read_dtype(*dtype) : "bf16";
  const std::optional<YamlValue> device = map.find("device");
  entry.params["device"] = device ? device_named(device->text(), device->place()) : "cpu";
  entry.params["compile_mode"] =
      word_at(map, "torch_compile_mode",
              {"default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs"})
          .value_or("default");
  entry.modes = read_modes(map);
  entry.traces = is_set(map, "enable_profiler");
  entry.profiles_memory = is_set(map, "enable_memory_profiler");
  for (const YamlValue& shapes : map.items_at("matrix_shapes")) entry.shapes.push_back(read_shapes(shapes));
  // A script or a Hugging Face model may have sizes of its own. A language model reads M tokens.
  if (entry.shapes.empty() && needs_torch(entry.model.text))
    entry.shapes = {
        ShapeSet::of({end_of_script(entry.model.text) > 0 ? Shape{16, 1024, 1024} : Shape{128, 1, 1}})};
  if (entry.shapes.empty()) {
    map.fail(
        "this model has no shapes; add a line such as "
        "'matrix_shapes: [{name: custom, shapes: [[16, 1024, 4096]]}]'");
  }
  return entry;
}

}  // namespace

bool is_model_file(const fs::path& file) {
  try {
    const YamlValue root = YamlValue::parse(read_yaml_text(file), shown_path(file));
    const Words telling{"model_params", "benchmark_mode", kRecipesKey, kSparsitiesKey, "matrix_shapes"};
    return std::ranges::any_of(root.members(), [&](const auto& member) {
      return is_near_miss(member.first, nearest_spelling(member.first, telling).value_or(""));
    });
  } catch (const InputError&) {
    return false;
  }
}

ModelFile parse_model_file(const std::string& text, const std::string& source_name) {
  const YamlValue root = YamlValue::parse(text, source_name);
  root.check_version(kModelFileVersion);
  refuse_misplaced(root, entry_keys(), "move it into each entry of 'model_params'");
  check_keys(root, file_keys() + shared_keys());
  ModelFile file{.is_training = word_at(root, "benchmark_mode", {"inference", "training"}) == "training",
                 .output_dir = root.text_at("output_dir").value_or("benchmarks/microbenchmarks/results"),
                 .time_limit = root.duration_at("time_limit").value_or(kDefaultTimeLimit),
                 .repeat_n = whole_number_at(root, "repeat_n", 1).value_or(100)};
  std::vector<Located> sparsities = names_at(root, kSparsitiesKey);
  if (file.is_training && !sparsities.empty()) {
    warn(sparsities.front().place + ": training has no sparsity, so this list is ignored");
    sparsities.clear();
  }
  file.recipes = pair_recipes(names_at(root, kRecipesKey), sparsities);
  ModelEntry defaults;
  read_shared(root, file.is_training, defaults);
  for (const YamlValue& entry : root.items_at("model_params"))
    file.entries.push_back(read_entry(entry, file.is_training, defaults));
  if (file.entries.empty()) root.fail("the file lists no model; add entries under 'model_params:'");
  return file;
}

std::size_t end_of_script(const std::string& name) {
  if (name.starts_with("hf:")) return 0;
  if (name.ends_with(".py")) return name.size();
  const std::size_t found = name.rfind(".py:");
  return found == npos ? 0 : found + 3;
}

bool needs_torch(const std::string& name) { return name.starts_with("hf:") || end_of_script(name) > 0; }

std::string device_named(const std::string& word, const std::string& place) {
  const Words devices{"cpu", "cuda", "xpu", "mps"};
  const Words parts = split(word, ':');
  const bool has_index = parts.size() == 2 && parse_integer(parts.back()).value_or(-1) >= 0;
  return devices[choose_word("device", has_index ? parts.front() : word, devices, place)] +
         (has_index ? ":" + parts.back() : "");
}

std::string torch_dtype_of(const std::string& dtype) {
  const auto* const found =
      std::ranges::find_if(kDtypes, [&](const Dtype& known) { return dtype == known.own; });
  return found == kDtypes.end() ? dtype : std::string("torch.") + found->torch;
}

}  // namespace pawl::runner
