#include "runner/torchao/shapes.h"

#include <fmt/core.h>
#include <algorithm>

#include "core/error.h"
#include "core/io/log.h"
#include "core/text/did_you_mean.h"
#include "core/text/text.h"
#include "runner/torchao/keys.h"

namespace pawl::runner {
namespace {

// Warns of keys that belong to other generators.
void warn_of_keys(const YamlValue& entry, const std::vector<std::string>& unused) {
  for (const std::string& key : unused) {
    if (const std::optional<YamlValue> value = entry.find(key)) {
      warn(fmt::format("{}: the generator '{}' takes no '{}', so it is ignored", value->key_place(),
                       entry.text_at("name").value_or(""), key));
    }
  }
}

struct Layer {
  std::int64_t k = 0;
  std::int64_t n = 0;
};

using ReadShapes = std::function<ShapeSet(const YamlValue& entry)>;

// Makes a generator that lists every layer at each M in `tokens`. The default is torchao's for the models
// since Llama 4.
ReadShapes model_layers(const std::vector<Layer>& layers,
                        const std::vector<std::int64_t>& tokens = {16384, 128000}) {
  std::vector<Shape> shapes;
  for (const std::int64_t m : tokens) {
    for (const Layer& layer : layers) shapes.push_back({m, layer.k, layer.n});
  }
  return [shapes](const YamlValue& entry) {
    warn_of_keys(entry, {"shapes", "min_power", "max_power"});
    return ShapeSet::of(shapes);
  };
}

// The powers of two from `min_power` to `max_power`, both included.
class Powers {
 public:
  Powers(const YamlValue& entry, int default_min, int default_max)
      : min_(whole_number_at(entry, "min_power", 0).value_or(default_min)),
        max_(whole_number_at(entry, "max_power", 0).value_or(default_max)),
        place_(entry.find("max_power").value_or(entry).place()) {
    warn_of_keys(entry, {"shapes"});
    if (min_ <= max_) return;
    throw InputError(place_,
                     fmt::format("min_power is {} and max_power is {}, so there is no shape; give both, "
                                 "with the lower as min_power",
                                 min_, max_));
  }

  [[nodiscard]] double count() const { return static_cast<double>(max_) - min_ + 1; }

  // Throws InputError if a power is too large to be a side.
  [[nodiscard]] std::vector<std::int64_t> sides() const {
    constexpr int kHighest = 30;
    if (max_ > kHighest) {
      throw InputError(
          place_, fmt::format("max_power is {}, and the limit is {}; it is an exponent, so 10 means 1024",
                              max_, kHighest));
    }
    std::vector<std::int64_t> all;
    for (int power = min_; power <= max_; ++power) all.push_back(std::int64_t{1} << power);
    return all;
  }

  // Returns every M, K and N of these sides, with N changing fastest.
  [[nodiscard]] std::vector<Shape> triples() const {
    const std::vector<std::int64_t> all = sides();
    std::vector<Shape> shapes;
    for (const std::int64_t m : all) {
      for (const std::int64_t k : all) {
        for (const std::int64_t n : all) shapes.push_back({m, k, n});
      }
    }
    return shapes;
  }

 private:
  int min_;
  int max_;
  std::string place_;
};

// Reads the key `shapes`, whose items are [M, K, N] or MxKxN.
ShapeSet custom_shapes(const YamlValue& entry) {
  warn_of_keys(entry, {"min_power", "max_power"});
  std::vector<Shape> shapes;
  for (const YamlValue& shape : entry.items_at("shapes")) {
    std::vector<std::string> sides;
    for (const YamlValue& side : shape.items()) sides.push_back(side.text());
    if (sides.size() == 1 && parse_number(sides.front()))
      shape.fail("'shapes' is a list of shapes, each in brackets of its own; write [[M, K, N]]");
    shapes.push_back(Shape::parse(join(sides, ", "), shape.place()));
  }
  if (shapes.empty()) entry.fail("'custom' lists no shape; add a line such as 'shapes: [[16, 1024, 4096]]'");
  return ShapeSet::of(shapes);
}

// Makes a cube for each power.
ShapeSet pow2_shapes(const YamlValue& entry) {
  const Powers powers(entry, 10, 14);
  const auto make = [powers] {
    std::vector<Shape> shapes;
    for (const std::int64_t side : powers.sides()) shapes.push_back({side, side, side});
    return shapes;
  };
  return {powers.count(), make};
}

// Makes two cubes for each power: one of that side, and one of 1.5 times that side.
ShapeSet pow2_extended_shapes(const YamlValue& entry) {
  const Powers powers(entry, 10, 14);
  const auto make = [powers] {
    std::vector<Shape> shapes;
    for (const std::int64_t power : powers.sides()) {
      for (const std::int64_t side : {power, power + power / 2}) shapes.push_back({side, side, side});
    }
    return shapes;
  };
  return {2 * powers.count(), make};
}

ShapeSet sweep_shapes(const YamlValue& entry) {
  const Powers powers(entry, 8, 15);
  const double count = powers.count();
  return {count * count * count, [powers] { return powers.triples(); }};
}

// Keeps the sweep's shapes with M ≤ K ≤ N.
ShapeSet small_sweep_shapes(const YamlValue& entry) {
  const Powers powers(entry, 10, 14);
  const auto make = [powers] {
    std::vector<Shape> shapes = powers.triples();
    std::erase_if(shapes, [](const Shape& shape) { return shape.m > shape.k || shape.k > shape.n; });
    return shapes;
  };
  const double count = powers.count();
  return {count * (count + 1) * (count + 2) / 6, make};
}

struct Generator {
  const char* name;
  ReadShapes read;
};

const Generator kGenerators[]{
    {"custom", custom_shapes},
    // The layers are attention's two projections, and then the feed-forward block's.
    {"llama", model_layers({{8192, 1280}, {1024, 8192}, {8192, 7168}, {3584, 8192}}, {16384})},
    {"pow2", pow2_shapes},
    {"pow2_extended", pow2_extended_shapes},
    {"sweep", sweep_shapes},
    {"small_sweep", small_sweep_shapes},
    // The layers are the feed-forward block, query and output, and key and value.
    {"llama4", model_layers({{8192, 5120}, {8192, 8192}, {8192, 1024}})},
    // DeepSeek's layers are the feed-forward block and attention.
    {"deepseek_v3_236b", model_layers({{1536, 5120}, {7168, 7168}})},
    {"deepseek_v3_671b", model_layers({{2048, 7168}, {7168, 7168}})},
    // Qwen's and Gemma's layers are query and output, and key and value.
    {"qwen3_32b", model_layers({{5120, 5120}, {5120, 640}})},
    {"gemma3_27b", model_layers({{4096, 4096}, {4096, 1024}})},
};

}  // namespace

Shape Shape::parse(std::string_view text, const std::string& place) {
  std::string plain = lower(text);
  std::ranges::replace(plain, ',', 'x');
  std::vector<int> sides;
  for (const std::string& part : split(plain, 'x')) sides.push_back(whole_number(part).value_or(0));
  if (sides.size() != 3 || *std::ranges::min_element(sides) < 1) {
    throw InputError(place,
                     fmt::format("'{}' is not a shape; give M, K and N as three whole numbers from 1 to "
                                 "2147483647, such as 16x1024x4096",
                                 shorten(text, 80)));
  }
  return {sides[0], sides[1], sides[2]};
}

std::string Shape::text() const { return fmt::format("{}x{}x{}", m, k, n); }

ShapeSet ShapeSet::of(const std::vector<Shape>& shapes) {
  return {static_cast<double>(shapes.size()), [shapes] { return shapes; }};
}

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
