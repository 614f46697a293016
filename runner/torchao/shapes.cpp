#include "runner/torchao/shapes.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/text/did_you_mean.h"
#include "core/text/text.h"
#include "runner/torchao/keys.h"
#include "runner/torchao/shapes/generators.h"

namespace pawl::runner {
namespace {

struct Generator {
  const char* name;
  ShapeSet (*read)(const YamlValue& entry);
};

constexpr Generator kGenerators[]{
#define PAWL_SHAPES(name) {#name, shapes::name},
#include "runner/torchao/shapes/generators.def"
#undef PAWL_SHAPES
};

}  // namespace

Shape Shape::parse(std::string_view text, const std::string& place) {
  std::string plain = lower(text);
  std::replace(plain.begin(), plain.end(), ',', 'x');
  std::vector<int> sides;
  for (const std::string& part : split(plain, 'x')) sides.push_back(whole_number(part).value_or(0));
  if (sides.size() != 3 || *std::min_element(sides.begin(), sides.end()) < 1) {
    throw InputError(place,
                     fmt::format("'{}' is not a shape; give M, K and N as three whole numbers from 1 to "
                                 "2147483647, such as 16x1024x4096",
                                 shorten(text, 80)));
  }
  return {sides[0], sides[1], sides[2]};
}

std::string Shape::text() const { return fmt::format("{}x{}x{}", m, k, n); }

ShapeSet read_shapes(const YamlValue& entry) {
  std::vector<std::string> names;
  for (const Generator& generator : kGenerators) names.emplace_back(generator.name);
  if (!entry.is_map())
    entry.fail("start each entry of 'matrix_shapes' with 'name: ' and one of " + join(names, ", "));
  check_keys(entry, {"name", "shapes", "min_power", "max_power"});
  const std::optional<YamlValue> name = entry.find("name");
  if (!name) entry.fail("these shapes have no generator; add 'name: ' and one of " + join(names, ", "));
  return kGenerators[choose_word("shape generator", name->text(), names, name->place())].read(entry);
}

}  // namespace pawl::runner
