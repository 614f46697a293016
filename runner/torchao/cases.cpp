#include "runner/torchao/cases.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "core/git/repository.h"
#include "core/io/read_file.h"
#include "core/text/text.h"
#include "runner/torchao/conventions.h"
#include "runner/torchao/model_file.h"

namespace pawl::runner {
namespace {

constexpr const char* kInferenceBenchmark = "model_inference";
constexpr const char* kTrainingBenchmark = "model_training";

std::optional<std::string> what_it_lacks(const Benchmark& benchmark, const TextMap& params, Engine engine) {
  if (engine == Engine::native && needs_torch(params.at("model")))
    return "this model needs PyTorch; use --engine torch";
  if (engine == Engine::native && needs_torch(params.at("recipe")))
    return "this recipe needs PyTorch; use --engine torch";
  // The CUDA worker has choices of its own, and is asked later.
  if (engine == Engine::native && cuda_index(params.at("device")) && benchmark.accepts("device", "cuda"))
    return std::nullopt;
  const std::vector<std::string> known = benchmark.parameters();
  for (const auto& [name, value] : params) {
    if (contains(known, name) && benchmark.accepts(name, value)) continue;
    return fmt::format("{} on the {} engine has no {} '{}'", benchmark.name, kEngineWords.name(engine), name,
                       value);
  }
  return std::nullopt;
}

// Names a profile as torchao does.
std::string profile_stem(const std::string& name, const TextMap& params) {
  const auto sparsity = params.find("sparsity");
  return fmt::format("{}_{}_quant_{}_sparsity_{}", name, join(split(params.at("shape"), 'x'), "_"),
                     params.at("recipe"), sparsity == params.end() ? "None" : sparsity->second);
}

class Expander {
 public:
  Expander(const fs::path& path, const fs::path& output_root, const CaseQuery& query,
           const Checkout& checkout)
      : path_(path),
        file_(parse_model_file(read_yaml_text(path), shown_path(path))),
        query_(query),
        checkout_(checkout),
        forced_(query.params) {
    const fs::path output_dir = query.models.output_dir.value_or(output_root / file_.output_dir);
    origin_ = std::make_shared<ModelOrigin>(ModelOrigin{
        .file = shown_path(path),
        .is_training = file_.is_training,
        .folder =
            fs::absolute(output_dir / (file_.is_training ? "training" : "inference")).lexically_normal(),
        .time_limit = query.models.time_limit.value_or(file_.time_limit),
        .repeat_n = file_.repeat_n});
    if (forced_.contains("device")) static_cast<void>(device_named(forced_.at("device"), "--device"));
    if (forced_.contains("shape")) forced_shape_ = Shape::parse(forced_.at("shape"), "--param shape");
  }

  std::vector<ModelCase> cases(const CatalogOfEngine& catalog_of) {
    check_size();
    for (const ModelEntry& entry : file_.entries) {
      const std::vector<TextMap> grid = grid_of(entry);
      for (const Engine engine : engines_of(entry)) {
        const std::shared_ptr<const Catalog> catalog = catalog_of(engine);
        const Benchmark* benchmark = catalog ? benchmark_in(*catalog) : nullptr;
        if (benchmark == nullptr) continue;
        check_spelling(entry, *benchmark);
        for (const TextMap& point : grid) add(entry, engine, {catalog, {benchmark}}, point);
      }
    }
    return std::move(cases_);
  }

 private:
  [[nodiscard]] std::vector<Engine> engines_of(const ModelEntry& entry) const {
    const Engine by_default = needs_torch(entry.model.text) ? Engine::torch : Engine::native;
    const Engine engine = query_.models.engine.value_or(entry.engine.value_or(by_default));
    return engine == Engine::both ? std::vector{Engine::native, Engine::torch} : std::vector{engine};
  }

  [[nodiscard]] std::vector<std::string> passes() const {
    return file_.is_training ? std::vector<std::string>{"forward", "backward", "step"}
                             : std::vector<std::string>{""};
  }

  // An older revision may lack a name that the head has added.
  void check_spelling(const ModelEntry& entry, const Benchmark& benchmark) const {
    if (checkout_.on_unknown_name == OnUnknownName::leave_out) return;
    check_model_name(entry.model, benchmark);
    for (const RecipePair& pair : file_.recipes) check_recipe_name(pair.recipe, benchmark);
  }

  // Checks the limits on names as if every case had the longest name.
  void check_names(double cases) const {
    std::size_t recipe_bytes = 0;
    for (const RecipePair& pair : file_.recipes)
      recipe_bytes = std::max(recipe_bytes, pair.recipe.text.size() + pair.sparsity.size());
    for (const ModelEntry& entry : file_.entries) {
      const std::size_t bytes = limits::label_bytes(entry.name, entry.params) + entry.model.text.size() +
                                (entry.text ? entry.text->text.size() : 0) + recipe_bytes;
      limits::Excess excess = limits::name_excess("case", bytes);
      if (!excess) excess = limits::CaseTally().add(cases, bytes);
      if (excess) throw InputError(entry.place, *excess);
    }
  }

  void check_size() const {
    double cases = 0;
    double shapes = 0;
    double most = 0;
    std::string place;
    for (const ModelEntry& entry : file_.entries) {
      double own = 0;
      for (const ShapeSet& set : entry.shapes) own += set.size;
      if (forced_shape_) own = 1;
      if (own > most) place = entry.place;
      most = std::max(most, own);
      shapes += own;
      cases += own * static_cast<double>(file_.recipes.size() * entry.modes.size() * passes().size() *
                                         engines_of(entry).size());
    }
    if (cases <= limits::kModelCases) return check_names(cases);
    throw InputError(
        place, fmt::format("this grid has {:.0f} cases ({:.0f} shapes, {}), and the limit is {}; "
                           "bring min_power and max_power closer (they are exponents), or list fewer "
                           "recipes",
                           cases, shapes, count_of(file_.recipes.size(), "recipe"), limits::kModelCases));
  }

  [[nodiscard]] const Benchmark* benchmark_in(const Catalog& catalog) const {
    const std::string name = file_.is_training ? kTrainingBenchmark : kInferenceBenchmark;
    const Benchmark* benchmark = catalog.find(name);
    if (benchmark != nullptr && !benchmark->cases.empty()) return benchmark;
    if (checkout_.on_unknown_name == OnUnknownName::leave_out) return nullptr;
    throw InputError(origin_->file, fmt::format("the worker '{}' has no benchmark '{}'; rebuild it, or leave "
                                                "'worker:' out of this file's entry in pawl.yml",
                                                join(catalog.command.arguments, " "), name));
  }

  // Returns the path from the checkout's root, where workers run, so that a case has one name on every
  // machine and each revision reads its own copy. Returns nothing if an older revision lacks the file.
  [[nodiscard]] std::optional<std::string> path_for_worker(const Located& written) const {
    std::error_code ignored;
    fs::path file = path_.parent_path() / written.text;
    if (!fs::is_regular_file(file, ignored)) file = checkout_.suite_root / written.text;
    if (!fs::is_regular_file(file, ignored)) {
      throw InputError(
          written.place,
          fmt::format("there is no file '{}'; {}", written.text,
                      suggestion_or(written.text, sibling_files(written.text, path_.parent_path()),
                                    "give its path from this file's folder, or from the repository's root")));
    }
    file = from_root(file.lexically_normal());
    if (fs::exists(checkout_.root / file)) return file.string();
    if (checkout_.on_unknown_name == OnUnknownName::leave_out) return std::nullopt;
    throw InputError(written.place,
                     fmt::format("the revision to be measured lacks '{}'; commit it", file.string()));
  }

  // `ab` measures worktrees, but a file on its command line is in the user's own checkout.
  [[nodiscard]] fs::path from_root(const fs::path& file) const {
    const auto is_inside = [](const fs::path& relative) {
      return !relative.empty() && *relative.begin() != "..";
    };
    fs::path relative = file.lexically_relative(checkout_.suite_root);
    if (is_inside(relative)) return relative;
    if (const std::optional<Repository> own = Repository::find(fs::current_path()))
      relative = file.lexically_relative(own->root());
    return is_inside(relative) ? relative : file;
  }

  // `name` is a model or a recipe, and may be a script.
  [[nodiscard]] std::optional<std::string> name_for_worker(const Located& name) const {
    const std::size_t end = end_of_script(name.text);
    if (end == 0) return name.text;
    const std::optional<std::string> script = path_for_worker({name.text.substr(0, end), name.place});
    return script ? std::optional(*script + name.text.substr(end)) : std::nullopt;
  }

  [[nodiscard]] std::optional<TextMap> fixed_params(const ModelEntry& entry) const {
    TextMap params = entry.params;
    const std::optional<std::string> model = name_for_worker(entry.model);
    if (!model) return std::nullopt;
    params["model"] = *model;
    if (entry.text) {
      const std::optional<std::string> text = path_for_worker(*entry.text);
      if (!text) return std::nullopt;
      params["text"] = *text;
    }
    return params;
  }

  [[nodiscard]] std::vector<std::string> shapes_of(const ModelEntry& entry) const {
    if (forced_shape_) return {forced_shape_->text()};
    std::vector<std::string> shapes;
    for (const ShapeSet& set : entry.shapes) {
      for (const Shape& shape : set.make()) shapes.push_back(shape.text());
    }
    return shapes;
  }

  // Recipes change fastest, so that each is timed soon after its baseline.
  [[nodiscard]] std::vector<TextMap> grid_of(const ModelEntry& entry) const {
    const std::optional<TextMap> fixed = fixed_params(entry);
    if (!fixed) return {};
    std::vector<TextMap> recipes;
    for (const RecipePair& pair : file_.recipes) {
      const std::optional<std::string> recipe = name_for_worker(pair.recipe);
      if (!recipe) continue;
      recipes.emplace_back(*fixed)["recipe"] = *recipe;
      if (pair.sparsity != kNoSparsity) recipes.back()["sparsity"] = pair.sparsity;
    }
    std::vector<TextMap> grid;
    for (const std::string& shape : shapes_of(entry)) {
      for (const std::string& mode : entry.modes) {
        for (const std::string& pass : passes()) {
          for (TextMap params : recipes) {
            params.insert({{"shape", shape}, {"mode", mode}});
            if (!pass.empty()) params["pass"] = pass;
            grid.push_back(std::move(params));
          }
        }
      }
    }
    return grid;
  }

  void add(const ModelEntry& entry, Engine engine, ModelCase made, TextMap params) {
    const Benchmark& benchmark = *made.found.benchmark;
    // Flags come first, as they may replace a value that the engine lacks.
    for (const auto& [name, value] : forced_) {
      if (name != "shape" && params.contains(name) && benchmark.accepts(name, value)) params[name] = value;
    }
    if (params.at("mode") != "compiled") params.erase("compile_mode");
    made.skip_reason = what_it_lacks(benchmark, params, engine);
    const TextMap& declared = benchmark.cases.front().params;
    if (declared.contains("backend")) params["backend"] = declared.at("backend");
    const std::string name = entry.name.empty() ? benchmark.name : entry.name;
    if ((entry.traces || entry.profiles_memory) && query_.models.writes_profiles &&
        checkout_.on_unknown_name == OnUnknownName::refuse) {
      made.profile = {entry.traces, entry.profiles_memory, origin_->folder, profile_stem(name, params)};
    }
    const bool is_baseline = params.at("recipe") == kBaselineRecipe && !params.contains("sparsity");
    made.found.id = benchmark.id_of(std::move(params));
    made.found.id.name = name;
    if (is_baseline) made.found.id = benchmark.baseline_of(made.found.id);
    made.found.settings = entry.settings;
    made.origin = origin_;
    cases_.push_back(std::move(made));
  }

  const fs::path& path_;
  ModelFile file_;
  const CaseQuery& query_;
  const Checkout& checkout_;
  const TextMap& forced_;
  std::optional<Shape> forced_shape_;
  std::shared_ptr<const ModelOrigin> origin_;
  std::vector<ModelCase> cases_;
};

}  // namespace

std::vector<ModelCase> model_cases(const fs::path& file, const fs::path& output_root, const CaseQuery& query,
                                   const Checkout& checkout, const CatalogOfEngine& catalog_of) {
  return Expander(file, output_root, query, checkout).cases(catalog_of);
}

void check_model_cases(const Plan& plan) {
  for (const PlannedCase& planned : plan.cases) {
    const Benchmark& benchmark = *planned.benchmark;
    if (benchmark.name != kInferenceBenchmark && benchmark.name != kTrainingBenchmark) continue;
    for (const auto& [name, value] : planned.empty_result.id.params) {
      if (name == "model") check_model_name({value, planned.empty_result.suite}, benchmark);
      if (name == "recipe") check_recipe_name({value, planned.empty_result.suite}, benchmark);
    }
  }
}

void restore_model_baselines(Plan& plan) {
  std::set<CaseId> present;
  for (const PlannedCase& planned : plan.cases) present.insert(planned.empty_result.id);
  std::vector<PlannedCase> cases;
  for (PlannedCase& planned : plan.cases) {
    const CaseId id = planned.benchmark->baseline_of(planned.empty_result.id);
    if (planned.model && present.insert(id).second) {
      PlannedCase& baseline = cases.emplace_back(planned);
      baseline.empty_result.id = id;
      if (!baseline.profile.stem.empty()) baseline.profile.stem = profile_stem(id.name, id.params);
    }
    cases.push_back(std::move(planned));
  }
  plan.cases = std::move(cases);
}

}  // namespace pawl::runner
