#include "runner/torchao/shapes/generators.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/io/log.h"
#include "runner/torchao/keys.h"

namespace pawl::runner::shapes {

ShapeSet listed(const std::vector<Shape>& shapes) {
  return {static_cast<double>(shapes.size()), [shapes] { return shapes; }};
}

ShapeSet layers_of_model(const YamlValue& entry, const std::vector<Layer>& layers,
                         const std::vector<std::int64_t>& tokens) {
  warn_of_keys(entry, {"shapes", "min_power", "max_power"});
  std::vector<Shape> shapes;
  for (const std::int64_t m : tokens) {
    for (const Layer& layer : layers) shapes.push_back({m, layer.k, layer.n});
  }
  return listed(shapes);
}

Powers::Powers(const YamlValue& entry, int default_min, int default_max)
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

std::vector<std::int64_t> Powers::sides() const {
  constexpr int kHighest = 30;
  if (max_ > kHighest) {
    throw InputError(
        place_, fmt::format("max_power is {}, and the limit is {}; it is an exponent, so 10 means 1024", max_,
                            kHighest));
  }
  std::vector<std::int64_t> all;
  for (int power = min_; power <= max_; ++power) all.push_back(std::int64_t{1} << power);
  return all;
}

std::vector<Shape> Powers::triples() const {
  const std::vector<std::int64_t> all = sides();
  std::vector<Shape> shapes;
  for (const std::int64_t m : all) {
    for (const std::int64_t k : all) {
      for (const std::int64_t n : all) shapes.push_back({m, k, n});
    }
  }
  return shapes;
}

void warn_of_keys(const YamlValue& entry, const std::vector<std::string>& unused) {
  for (const std::string& key : unused) {
    if (const std::optional<YamlValue> value = entry.find(key)) {
      warn(fmt::format("{}: the generator '{}' takes no '{}', so it is ignored", value->key_place(),
                       entry.text_at("name").value_or(""), key));
    }
  }
}

}  // namespace pawl::runner::shapes
