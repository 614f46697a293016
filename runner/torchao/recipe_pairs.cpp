#include "runner/torchao/recipe_pairs.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

#include "core/text/text.h"

namespace pawl::runner {
namespace {

bool mentions(const std::string& text, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](std::string_view part) { return lower(text).find(part) != std::string::npos; });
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

}  // namespace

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
    const bool is_several =
        recipe.text.find_first_of(", ") != std::string::npos && !mentions(recipe.text, {".py"});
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

}  // namespace pawl::runner
