#include "flows/compare/pairing.h"

#include <algorithm>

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
  if (base.planned == nullptr || head.planned == nullptr || row.metric == "instructions")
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
  switch (kind) {
    case RoundKind::workers:
      pairing.take_round =
          runner::pair_workers(base.runnable.case_with(limit), head.runnable.case_with(limit));
      break;
    case RoundKind::adapted:
      pairing.take_round =
          runner::pair_adapted(base.runnable.case_with(limit), head.runnable.case_with(limit),
                               {first_reading_of(base, row.id), first_reading_of(head, row.id)});
      break;
    case RoundKind::commands:
      pairing.take_round =
          runner::pair_commands(command_of(base, row, limit), command_of(head, row, limit), accuracy.bound);
      break;
    case RoundKind::readings:
      pairing.take_round = runner::pair_readings(pairing.base, head.runnable.reading(accuracy, limit));
      if (head.runnable.planned != nullptr) pairing.label += " (" + row.metric + ")";
      break;
  }
  return pairing;
}

}  // namespace pawl::flows
