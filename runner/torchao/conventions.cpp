#include "runner/torchao/conventions.h"

#include <fmt/core.h>
#include <cmath>

#include "core/text/text.h"

namespace pawl::runner {

std::optional<std::string> sqnr_failure(const CaseResult& result, double error, double bound) {
  if (!contains(result.tags, "model") || !result.metrics.contains("sqnr") || !std::isfinite(error))
    return std::nullopt;
  return fmt::format("an SQNR of {:.1f} dB is below the floor of {:.1f} dB", 20 * std::log10(1 / error),
                     20 * std::log10(1 / bound));
}

void reset_unused_compile_mode(TextMap& params, const TextMap& unforced, const Benchmark& benchmark) {
  if (!params.contains("compile_mode") || !params.contains("mode") || params.at("mode") == "compiled") return;
  const auto option = benchmark.options.find("compile_mode");
  params["compile_mode"] = option != benchmark.options.end() ? option->second : unforced.at("compile_mode");
}

CaseId model_shard_group(const CaseId& id) { return {id.name, {{"shape", id.params.at("shape")}}}; }

}  // namespace pawl::runner
