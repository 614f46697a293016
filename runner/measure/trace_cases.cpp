#include "runner/measure/trace_cases.h"

#include <mutex>
#include <stdexcept>

#include "core/io/log.h"
#include "overhead/callgrind.h"
#include "runner/adapters/adapter.h"
#include "runner/measure/worker.h"

namespace pawl::runner {
namespace {

// One process serves every case, as starting it is most of the cost.
template <typename TraceOne>
void trace_in_one_process(const Command& command, const std::vector<const PlannedCase*>& cases,
                          overhead::Traces& traces, TraceOne trace_one) {
  Worker worker(command, cases.front()->timeout);
  for (const PlannedCase* planned : cases) {
    worker.restart_clock(planned->timeout);
    // The case is prepared as if for timing, as it may take another path when told that it is counted.
    worker.prepare(planned->id_for_worker(), planned->key(), Measure::time, Purpose::paired_round);
    overhead::Trace trace = trace_one(worker);
    worker.finish();
    traces[planned->empty_result.id] = std::move(trace);
  }
  worker.quit();
}

void ask_worker(const std::vector<const PlannedCase*>& cases, const overhead::TraceRequest& request,
                overhead::Traces& traces) {
  Command command = cases.front()->catalog->command;
  // Python's hashes decide the order of a set, and so the order of the calls.
  command.environment["PYTHONHASHSEED"] = "0";
  trace_in_one_process(command, cases, traces, [&](Worker& worker) {
    const JsonValue reply = worker.look(request.iterations);
    return overhead::Trace{.digest = reply.text_at("code"), .is_opaque = !reply.has("code")};
  });
}

void ask_callgrind(const std::vector<const PlannedCase*>& cases, const overhead::TraceRequest& request,
                   overhead::Traces& traces) {
  const overhead::CallgrindRun callgrind;
  std::vector<std::string> options = overhead::trace_options(request);
  options.emplace_back(overhead::kStartedByProgram);
  int dumps = 0;
  const Command command = callgrind.wrap(cases.front()->catalog->command, options);
  trace_in_one_process(command, cases, traces, [&](Worker& worker) {
    worker.count(request.iterations);
    return overhead::read_trace(callgrind.requested_profile(++dumps), request);
  });
}

}  // namespace

overhead::Traces trace_cases(const std::vector<const PlannedCase*>& cases,
                             const overhead::TraceRequest& request) {
  const Catalog& catalog = *cases.front()->catalog;
  overhead::Traces traces;
  try {
    if (catalog.traces_itself) {
      ask_worker(cases, request, traces);
    } else if (!find_program("valgrind")) {
      static std::once_flag said;
      std::call_once(said, [] {
        inform("Valgrind is not installed, so cases that a change does not touch are timed in full too; " +
               how_to_install("valgrind"));
      });
    } else if (const TracingAdapter* adapter = tracing_adapter_of(catalog)) {
      return adapter->trace(cases, request);
    } else if (!catalog.adapter && catalog.counts_all_threads) {
      ask_callgrind(cases, request, traces);
    }
  } catch (const std::runtime_error&) {
    // The look only saves time, so the cases that it cannot trace are timed in full.
  }
  return traces;
}

}  // namespace pawl::runner
