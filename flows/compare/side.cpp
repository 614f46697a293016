#include "flows/compare/side.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/io/log.h"
#include "flows/compare/shared_code.h"
#include "runner/machine/hardware.h"
#include "runner/torchao/cost_estimate.h"

namespace pawl::flows {

BuiltSide build_side(const Project& project, const Config& config, const MeasureOptions& options,
                     const SideRequest& request) {
  constexpr Seconds kBriefReading{0.02};
  BuiltSide side{.commit = request.worktree.commit,
                 .worktree = build_revision(project, config, request.worktree)};
  Measurement& measured = side.measured;
  measured.root = side.worktree->root;
  measured.span = side.worktree->span;

  runner::CaseQuery query = query_of(project.config, options);
  query.models.writes_profiles = false;
  query.reports_broken_workers = true;
  if (request.reading == FirstReading::brief && !query.settings.max_time)
    query.settings.max_time = kBriefReading;
  measured.plan = runner::make_plan(query, config.benchmarks,
                                    {measured.root, request.suite_root.value_or(measured.root),
                                     request.on_unknown_name, side_environment(project, measured.root)});
  if (request.on_unknown_name == runner::OnUnknownName::refuse)
    runner::check_model_workload(measured.plan, runner::this_hardware());
  if (request.narrow) request.narrow(measured.plan);
  for (runner::PlannedCase& planned : measured.plan.cases) {
    planned.profile.folder /= request.name;
    // Paired rounds replace a brief reading, so one sample of a slow case is enough.
    if (request.reading == FirstReading::brief) planned.least_samples = 1;
  }

  inform(fmt::format("measuring the {}, {}", request.name, short_commit(side.commit)));
  MeasureOptions reading = options;
  reading.accuracy.stop_at_failure = false;
  measure_plan(project, reading, request.name, FileLog::on, measured);
  if (measured.execution.stopped_by_signal) throw Interrupted();
  side.run().commit = side.commit;
  side.outside_products = outside_products_of(project, measured);
  // The other side's build may overwrite the outside products, so this build must not be used again.
  if (!side.outside_products.empty()) side.worktree->forget_build();
  return side;
}

BuiltSide side_of_checkout(const Project& project, Measurement measured) {
  // The side has the commit that was checked out. The run's own commit may be a pull request's head, which a
  // shallow checkout of the test merge lacks.
  BuiltSide side{.commit = measured.watch ? measured.watch->commit() : "", .measured = std::move(measured)};
  side.outside_products = outside_products_of(project, side.measured);
  return side;
}

}  // namespace pawl::flows
