#include "flows/compare/pairing.h"

#include <algorithm>

#include "runner/measure/worker_pool.h"

namespace pawl::flows {
namespace {

CaseResult first_reading_of(const ReadSide& side, const CaseId& id) {
  const std::vector<CaseResult>& results = side.first_readings.results;
  return *std::ranges::find_if(results, [&](const CaseResult& result) { return result.id == id; });
}

runner::ReadCommand command_of(const ReadSide& side, const judge::Row& row, Seconds hang_limit) {
  runner::ReadCommand read{side.runnable.command_with(hang_limit), side.first_readings.results,
                           side.runnable.processor_time};
  std::erase_if(read.results, [&](const CaseResult& result) { return result.suite != read.planned.name; });
  // The first reading of a `program:` took the time of all its samples and of one warm-up run.
  if (read.planned.kind == runner::CommandKind::timed)
    read.processor_time /=
        static_cast<double>(1 + first_reading_of(side, row.id).metrics.at("time").samples.size());
  return read;
}

}  // namespace

RoundKind round_kind_of(const judge::Row& row, judge::Scrutiny scrutiny, const Runnable& base,
                        const Runnable& head) {
  if (base.command != nullptr && head.command != nullptr) {
    const bool is_counted = base.command->kind == runner::CommandKind::counted ||
                            head.command->kind == runner::CommandKind::counted;
    return is_counted ? RoundKind::readings : RoundKind::commands;
  }
  if (base.planned == nullptr || head.planned == nullptr ||
      measure_of(row.metric).value_or(Measure::time) != Measure::time)
    return RoundKind::readings;
  if (base.planned->catalog->adapter && head.planned->catalog->adapter) return RoundKind::adapted;
  const bool are_workers = !base.planned->catalog->adapter && !head.planned->catalog->adapter;
  return are_workers && row.metric == "time" && scrutiny == judge::Scrutiny::prove ? RoundKind::workers
                                                                                   : RoundKind::readings;
}

Pairing pairing_of(const judge::Row& row, RoundKind kind, const ReadSide& base, const ReadSide& head,
                   const runner::AccuracyOptions& accuracy) {
  const Seconds limit = hang_limit_for(std::max(base.runnable.duration, head.runnable.duration));
  Pairing pairing{.label = head.runnable.label(),
                  .base = base.runnable.reading(accuracy, limit),
                  .round_time = base.runnable.duration + head.runnable.duration};
  pairing.is_of_harness = head.runnable.planned != nullptr && !head.runnable.planned->key().empty();
  if (kind == RoundKind::readings) {
    pairing.take_round = runner::pair_readings(pairing.base, head.runnable.reading(accuracy, limit));
    if (head.runnable.planned != nullptr) pairing.label += " (" + row.metric + ")";
    return pairing;
  }
  const auto rounds_with = [&](bool is_steady) {
    if (kind == RoundKind::commands) {
      std::array sides{command_of(base, row, limit), command_of(head, row, limit)};
      for (runner::ReadCommand& side : sides) {
        if (is_steady) side.planned.command = runner::with_steady_allocator(side.planned.command);
      }
      return runner::pair_commands(sides[0], sides[1], accuracy.bound);
    }
    std::array sides{base.runnable.case_with(limit), head.runnable.case_with(limit)};
    for (runner::PlannedCase& side : sides) side.has_steady_allocator = is_steady;
    if (kind == RoundKind::workers) return runner::pair_workers(sides[0], sides[1]);
    return runner::pair_adapted(sides[0], sides[1],
                                {first_reading_of(base, row.id), first_reading_of(head, row.id)});
  };
  pairing.take_round = rounds_with(false);
  const runner::PlannedCase* planned = head.runnable.planned;
  // A worker that lists its allocator holds that steady by itself.
  if (planned == nullptr || !planned->catalog->toolchain.contains("allocator"))
    pairing.take_steady_round = rounds_with(true);
  if (planned != nullptr && planned->catalog->forks)
    pairing.must_start_worker = [planned] {
      return !planned->pool()->has_worker_for(planned->empty_result.id);
    };
  return pairing;
}

}  // namespace pawl::flows
