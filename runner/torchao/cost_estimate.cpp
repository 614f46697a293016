#include "runner/torchao/cost_estimate.h"

#include <fmt/core.h>
#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "core/io/log.h"
#include "core/text/text.h"
#include "runner/torchao/shapes.h"

namespace pawl::runner {
namespace {

// A round figure: the estimate has only to tell minutes from days.
constexpr double kFlopsPerCore = 100e9;
// A case makes one call for the check, one to warm up and three for samples.
constexpr double kFewestCalls = 5;
constexpr double kBytesPerValue = 2;
constexpr Seconds kWorthTelling{300};

struct Work {
  double flops = 0;
  double bytes = 0;
};

// Counts the matrix products alone. A model that is not known here counts as no work.
Work work_of(const TextMap& params) {
  const Shape shape = Shape::parse(params.at("shape"), "");
  const auto m = static_cast<double>(shape.m);
  const auto k = static_cast<double>(shape.k);
  const auto n = static_cast<double>(shape.n);
  const std::string& model = params.at("model");
  Work work;
  if (model == "linear" || model.starts_with("ln_linear")) {
    work = {2 * m * k * n, kBytesPerValue * (m * k + k * n + m * n)};
  } else if (model == "transformer_block") {
    // The block takes sequences of 16 tokens through 12 K² weights.
    work = {2 * 16 * m * 12 * k * k, kBytesPerValue * (16 * m * 5 * k + 12 * k * k)};
  }
  if (const auto pass = params.find("pass"); pass != params.end() && pass->second != "forward")
    work.flops *= 3;
  return work;
}

struct Total {
  std::size_t cases = 0;
  std::set<std::string> shapes;
  double flops = 0;
  std::size_t past_timeout = 0;
  Seconds longest_past_timeout{};
};

Seconds time_for(double flops, double cores) { return Seconds(flops / (kFlopsPerCore * cores)); }

double detail_of(const Hardware& hardware, const std::string& name, double otherwise) {
  const auto found = hardware.details.find(name);
  return found == hardware.details.end() ? otherwise : parse_number(found->second).value_or(otherwise);
}

void check_total(const ModelOrigin& origin, const Total& total, double cores) {
  const Seconds needed = time_for(total.flops, cores);
  const std::string size =
      fmt::format("this grid has {} ({}) and {:.1e} floating-point operations: about {} on {}",
                  count_of(total.cases, "case"), count_of(total.shapes.size(), "shape"), total.flops,
                  format_duration(needed), count_of(static_cast<std::size_t>(cores), "core"));
  if (needed > origin.time_limit) {
    throw InputError(origin.file,
                     fmt::format("{}, and the limit is {}; try it small with --shape 16x256x256, split it "
                                 "with --shard, or raise --time-limit",
                                 size, format_duration(origin.time_limit)));
  }
  if (needed > kWorthTelling)
    inform(fmt::format("{}: {}; to try it small, add --shape 16x256x256", origin.file, size));
  if (total.past_timeout > 0) {
    warn(fmt::format("{}: {} may end in a timeout, as the longest needs about {}; raise --timeout",
                     origin.file, count_of(total.past_timeout, "case"),
                     format_duration(total.longest_past_timeout)));
  }
}

}  // namespace

void check_model_workload(const Plan& plan, const Hardware& hardware) {
  const double memory =
      detail_of(hardware, "memory_gib", std::numeric_limits<double>::infinity()) * (1 << 30);
  const double cores = detail_of(hardware, "cores", 1);
  std::map<const ModelOrigin*, Total> totals;
  for (const PlannedCase& planned : plan.cases) {
    const TextMap& params = planned.empty_result.id.params;
    if (!planned.model || planned.skip_reason || params.at("device") != "cpu") continue;
    Total& total = totals[planned.model.get()];
    ++total.cases;
    total.shapes.insert(params.at("shape"));
    const Work work = work_of(params);
    if (work.bytes >= memory) continue;  // The worker skips such a case at once.
    total.flops += kFewestCalls * work.flops;
    if (const Seconds needed = time_for(kFewestCalls * work.flops, cores); needed > planned.timeout) {
      ++total.past_timeout;
      total.longest_past_timeout = std::max(total.longest_past_timeout, needed);
    }
  }
  for (const auto& [origin, total] : totals) check_total(*origin, total, cores);
}

}  // namespace pawl::runner
