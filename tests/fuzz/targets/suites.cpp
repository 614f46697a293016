// Suites and their grids, and model files and their shapes.
#include "runner/plan/suite.h"
#include "runner/torchao/model_file.h"
#include "tests/fuzz/target.h"

namespace pawl::fuzz {
namespace {

constexpr const char* kListing = R"({"pawl": 1, "benchmarks": [
  {"name": "copy", "tags": ["machine"]},
  {"name": "softmax", "options": {"backend": "native"}, "choices": {"dtype": ["bf16", "fp32"], "device": ["cpu", "cuda"]},
   "grids": [{"tags": ["short"], "axes": [{"name": "dtype", "values": ["bf16", "fp32"]}, {"name": "shape", "values": ["8x8"]}]},
             {"tags": ["long"], "axes": [{"name": "device", "values": ["cpu"]}, {"name": "shape", "values": ["64x64"]}]}]}]})";

void read_suite(const std::string& bytes) {
  static const runner::Catalog catalog = runner::read_catalog(JsonValue::parse(kListing, "the listing"));
  const runner::Suite suite = runner::parse_suite(decode_text(bytes), kInput);
  const std::vector<runner::SuiteCase> known =
      runner::expand_suite(suite, catalog, runner::OnUnknownName::leave_out);
  for (const runner::SuiteCase& found : known) {
    for (const auto& [name, value] : found.id.params)
      require(found.benchmark->accepts(name, value), "a case has only values that its benchmark takes");
  }
  require(runner::expand_suite(suite, catalog, runner::OnUnknownName::refuse).size() == known.size(),
          "nothing is left out of a suite that is not refused");
}

void read_model_file(const std::string& bytes) {
  // A higher limit would only slow the fuzzer.
  constexpr double kMostShapesMade = 600;
  for (const runner::ModelEntry& entry : runner::parse_model_file(decode_text(bytes), kInput).entries) {
    for (const runner::ShapeSet& set : entry.shapes) {
      if (set.size > kMostShapesMade) continue;
      const std::vector<runner::Shape> shapes = set.make();
      require(!shapes.empty() && static_cast<double>(shapes.size()) == set.size,
              "a generator makes what it says");
      const std::string last = shapes.back().text();
      const auto read = [](const std::string& own) { return runner::Shape::parse(own, kInput); };
      require_equal(read_back(last, read).text(), last, "a shape reads back the same");
    }
  }
}

}  // namespace

Parsers suites_parsers() { return {{'s', read_suite}, {'m', read_model_file}}; }

}  // namespace pawl::fuzz
