// Takes the rounds in which two workers are sampled in turns.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "core/results/gpu_hardware.h"
#include "core/results/statistics.h"
#include "runner/measure/run_case.h"
#include "runner/measure/sampling.h"
#include "runner/measure/worker.h"
#include "runner/measure/worker_pool.h"
#include "runner/pair/other_core.h"
#include "runner/pair/pair.h"
#include "runner/profiles/profiling.h"

namespace pawl::runner {
namespace {

// A round samples for twice as long as its processes took to start, up to this limit: longer wastes less on
// starting, and shorter gives more rounds.
constexpr Seconds kLongestSampling{2};
// A GPU's samples agree so closely that more of them would only keep other jobs from it.
constexpr Seconds kLongestSamplingOnGpu{0.1};
constexpr Seconds kWarmUpBudget{0.04};
// This includes both sides' batches for calibrating and for warming up, and the time between them.
constexpr double kBatchesInBriefRound = 40;
// Operators are timed in this many of the first rounds, so that one unlucky process cannot decide their
// median.
constexpr int kRoundsWithOperators = 5;
// With this many calls, 49 rounds in 50 meet a cost that falls at random on one call in 100.
constexpr std::uint64_t kCallsForMean = 400;
// A long round of slow calls ends once each side has run for this long.
constexpr Seconds kLongestMean{2.5};
// A worker that forks is slow to prepare a case, so each of its rounds is split among this many forks.
constexpr int kForksInRound = 5;
// Another fork costs far less than another round, so a round that is in doubt goes on up to this many.
constexpr int kMostForksInRound = 15;
// A fork with this many calls meets a cost that falls on every 100th.
constexpr std::uint64_t kCallsForMeanOfFork = 100;
constexpr Seconds kLongestSamplingOfForks{1};
// Each fork needs a call to warm up, so a slower call gets no forks.
constexpr Seconds kSlowestCallOfFork{0.1};

struct Calls {
  std::uint64_t count = 0;
  Seconds total{0};

  [[nodiscard]] double mean_nanoseconds() const { return total.count() * 1e9 / static_cast<double>(count); }
};

// One part of a round, from one fork on each side.
struct ForkPair {
  double log_ratio = 0;  // The ratio is of the median calls.
  std::array<Calls, 2> calls;

  [[nodiscard]] double ratio_of_means() const { return calls[kHead].total / calls[kBase].total; }
};

// Whether the forks suggest a change, but disagree too much to show it.
bool are_in_doubt(const std::vector<ForkPair>& forks) {
  constexpr double kLeastChange = 0.02;
  std::vector<double> ratios;
  ratios.reserve(forks.size());
  for (const ForkPair& fork : forks) ratios.push_back(fork.log_ratio);
  const double change = median(ratios);
  const auto disagrees = [&](double ratio) { return std::abs(ratio - change) > std::abs(change) / 2; };
  return std::abs(change) > kLeastChange && std::ranges::count_if(ratios, disagrees) > 1;
}

// The length of a case's brief rounds, and the iterations in a batch once one of them has found those.
struct BriefPace {
  Seconds round{};
  std::uint64_t iterations = 0;
};

std::uint64_t warm_up_briefly(const RunBatch& run_batch, BriefPace pace) {
  if (pace.iterations == 0) {
    return calibrate(run_batch, std::min(kWarmUpBudget, pace.round / 4),
                     std::min(kBatchTime, pace.round / kBatchesInBriefRound))
        .iterations;
  }
  run_batch(pace.iterations);
  return pace.iterations;
}

// A prepared, warm worker that runs only while it is being sampled.
class PausedWorker {
 public:
  PausedWorker(const PlannedCase& planned, BriefPace pace)
      : id_(planned.empty_result.id), process_(planned), worker_(*process_.worker) {
    has_operators_ =
        worker_.prepare(planned.id_for_worker(), planned.key(), Measure::time, Purpose::paired_round)
            .flag_at("operators") ||
        planned.profile.trace;
    Seconds last_batch{};
    const auto run_batch = [&](std::uint64_t count) {
      const Batch batch = worker_.run_batch(count);
      last_batch = batch.wall;
      return batch;
    };
    iterations_ = planned.is_in_brief_round ? warm_up_briefly(run_batch, pace)
                                            : calibrate(run_batch, kWarmUpBudget).iterations;
    may_fork_ = planned.catalog->forks && last_batch <= kSlowestCallOfFork;
    memory_fits_both_ = pace.iterations > 0 || worker_.memory_fits_both();
    worker_.pause();
  }

  [[nodiscard]] std::uint64_t iterations() const { return iterations_; }
  [[nodiscard]] bool memory_fits_both() const { return memory_fits_both_; }
  [[nodiscard]] bool has_enough_for_mean() const {
    return calls_.count >= kCallsForMean || calls_.total >= kLongestMean;
  }
  [[nodiscard]] const Calls& calls() const { return calls_; }
  [[nodiscard]] const Calls& calls_of_fork() const { return calls_of_fork_; }

  double sample(std::uint64_t iterations) {
    worker_.resume();
    // A short warm-up comes first, as the other side has had the caches and the cores.
    if (iterations >= 4) run(iterations / 4);
    const Seconds time = run(iterations);
    worker_.pause();
    if (time <= Seconds::zero()) throw CaseEnded(Status::failed, "a sample took no time");
    return time.count() * 1e9 / static_cast<double>(iterations);
  }

  // Returns whether a fork takes the samples from now until join().
  bool fork() {
    if (!may_fork_) return false;
    worker_.resume();
    may_fork_ = worker_.fork();
    calls_of_fork_ = {};
    // The first batch copies the pages that the case writes.
    if (may_fork_) worker_.run_batch(iterations_);
    worker_.pause();
    return may_fork_;
  }

  void join() {
    worker_.resume();
    worker_.join();
    worker_.pause();
  }

  OperatorTimes operators(double iteration_nanoseconds) {
    if (!has_operators_) return {};
    worker_.resume();
    return time_operators(worker_, id_, Seconds(iteration_nanoseconds / 1e9));
  }

  void finish() {
    worker_.resume();
    worker_.finish();
    process_.end();
  }

 private:
  // The mean counts the warm-up calls too, or a periodic cost could hide in them.
  Seconds run(std::uint64_t iterations) {
    const Seconds time = worker_.run_batch(iterations).measured;
    for (Calls* calls : {&calls_, &calls_of_fork_}) *calls = {calls->count + iterations, calls->total + time};
    return time;
  }

  CaseId id_;
  CaseProcess process_;
  Worker& worker_;
  bool has_operators_ = false;
  bool may_fork_ = false;
  std::uint64_t iterations_ = 1;
  bool memory_fits_both_ = true;
  Calls calls_;
  Calls calls_of_fork_;
};

struct SideEnded {
  PairSide side = kBase;
  Status status = Status::failed;
  std::string reason;

  [[nodiscard]] bool may_be_for_memory() const {
    return status == Status::skipped || reason.find("memory") != std::string::npos;
  }
};

class WorkerRound {
 public:
  WorkerRound(const std::array<PlannedCase, 2>& planned, const RoundRequest& request, bool with_operators)
      : planned_(planned),
        long_round_(request.long_round),
        brief_{request.brief_round},
        with_operators_(with_operators) {}

  // `may_coexist` is set to false once the two workers are found to exclude each other. Throws SideEnded.
  PairedSamples take(std::mt19937_64& random, bool& may_coexist) {
    const auto [first, second] = random_order(random);
    start(first);
    if (may_coexist && workers_[first]->memory_fits_both()) {
      if (start_beside(second, first)) return side_by_side(random);
      may_coexist = false;
      return take(random, may_coexist);
    }
    keep_sampling({first}, sampling_time(), 1,
                  [this, side = first] { sample(side, workers_[side]->iterations()); });
    const bool has_means = workers_[first]->has_enough_for_mean() || long_round_ > Seconds::zero();
    finish(first);
    start(second);
    while (samples_.base.size() != samples_.head.size()) sample(second, workers_[second]->iterations());
    finish(second);
    return finished(has_means);
  }

  // Returns nothing if a side fails, which an earlier case of its process may have caused, or lacks room.
  // `iterations` is kept from one brief round to the next, and is zero before the first.
  std::optional<PairedSamples> try_side_by_side(std::mt19937_64& random, std::uint64_t& iterations) {
    brief_.iterations = iterations;
    try {
      for (const PairSide side : random_order(random)) {
        start(side);
        if (!workers_[side]->memory_fits_both()) return std::nullopt;
      }
      iterations = std::min(workers_[kBase]->iterations(), workers_[kHead]->iterations());
      return side_by_side(random);
    } catch (const SideEnded&) {
      return std::nullopt;
    }
  }

 private:
  [[nodiscard]] Seconds sampling_time() const {
    const PlannedCase& head = planned_[kHead];
    if (head.is_in_brief_round) return std::max(brief_.round / 4, brief_.round - since_start_.elapsed());
    const Seconds on_processor = head.catalog->forks ? kLongestSamplingOfForks : kLongestSampling;
    return std::clamp(2 * since_start_.elapsed(), kShortestRound,
                      cuda_index(head.empty_result.id) ? kLongestSamplingOnGpu : on_processor);
  }

  // Repeats `sample_once` for one of the round's `parts`. A long round goes on until `sides` have calls for a
  // mean.
  template <typename SampleOnce>
  void keep_sampling(std::initializer_list<PairSide> sides, Seconds length, int parts,
                     SampleOnce sample_once) {
    const auto has_enough = [&](PairSide side) { return workers_[side]->has_enough_for_mean(); };
    const Stopwatch watch;
    while (watch.elapsed() < length / parts ||
           (watch.elapsed() < long_round_ / parts && !std::ranges::all_of(sides, has_enough)))
      sample_once();
  }

  template <typename Action>
  void on_side(PairSide side, Action action) {
    try {
      action();
    } catch (const CaseEnded& ending) {
      throw SideEnded{side, ending.status(), ending.what()};
    } catch (const InputError& malformed) {
      throw SideEnded{side, Status::failed, malformed.what()};
    }
  }

  std::vector<double>& samples_of(PairSide side) { return side == kBase ? samples_.base : samples_.head; }

  void start(PairSide side) {
    on_side(side, [&] { workers_[side].emplace(planned_[side], brief_); });
  }

  // Starts the second worker. Returns false, with no worker left, if the two exclude each other, as over
  // memory, a port or a lock. They do if whichever starts second fails.
  bool start_beside(PairSide second, PairSide first) {
    try {
      start(second);
      return true;
    } catch (const SideEnded& ending) {
      workers_[first].reset();
      if (ending.may_be_for_memory()) return false;
      start(second);
      try {
        start(first);
      } catch (const SideEnded&) {
        workers_[second].reset();
        return false;
      }
      throw;
    }
  }

  void sample(PairSide side, std::uint64_t iterations) {
    on_side(side, [&] { samples_of(side).push_back(workers_[side]->sample(iterations)); });
  }

  void finish(PairSide side) {
    means_[side] = workers_[side]->calls().mean_nanoseconds();
    on_side(side, [&] {
      if (with_operators_)
        (side == kBase ? samples_.base_operators : samples_.head_operators) =
            workers_[side]->operators(median(samples_of(side)));
      workers_[side]->finish();
    });
    workers_[side].reset();
  }

  // The sides must be sampled alike, so neither forks unless both can.
  bool fork_both(std::mt19937_64& random) {
    for (const PairSide side : random_order(random))
      on_side(side, [&] { is_forked_[side] = workers_[side]->fork(); });
    if (is_forked_[kBase] != is_forked_[kHead]) join_both();
    return is_forked_[kBase];
  }

  void join_both() {
    for (const PairSide side : {kBase, kHead}) {
      if (std::exchange(is_forked_[side], false)) on_side(side, [&] { workers_[side]->join(); });
    }
  }

  PairedSamples side_by_side(std::mt19937_64& random) {
    // Both sides run the same number of iterations, so that a batch's fixed cost weighs alike on both.
    const std::uint64_t iterations = std::min(workers_[kBase]->iterations(), workers_[kHead]->iterations());
    const Seconds length = sampling_time();
    std::vector<ForkPair> forks;
    for (int parts = kForksInRound, part = 0;
         part < parts || (std::ssize(forks) == part && part < kMostForksInRound && are_in_doubt(forks));
         ++part) {
      const bool are_forks = fork_both(random);
      if (!are_forks && part == 0) parts = 1;
      const auto start = std::ssize(samples_.base);
      keep_sampling({kBase, kHead}, length, parts, [&] {
        for (const PairSide side : random_order(random)) sample(side, iterations);
      });
      if (are_forks) forks.push_back(end_forks(start));
      join_both();
    }
    const bool has_means = workers_[kBase]->has_enough_for_mean() || long_round_ > Seconds::zero();
    finish(kBase);
    finish(kHead);
    take_means_of_middle_fork(std::move(forks));
    return finished(has_means);
  }

  // `start` is the index of the forks' first samples.
  ForkPair end_forks(std::ptrdiff_t start) {
    samples_.fork_ends.push_back(samples_.base.size());
    const auto median_of = [&](PairSide side) {
      return median(std::vector(samples_of(side).begin() + start, samples_of(side).end()));
    };
    return {std::log(median_of(kHead) / median_of(kBase)),
            {workers_[kBase]->calls_of_fork(), workers_[kHead]->calls_of_fork()}};
  }

  // One stall of the machine spoils the mean of a whole round, but of only one fork.
  void take_means_of_middle_fork(std::vector<ForkPair> forks) {
    const auto is_short = [](const ForkPair& fork) { return fork.calls[kBase].count < kCallsForMeanOfFork; };
    if (forks.empty() || std::ranges::any_of(forks, is_short)) return;
    std::ranges::sort(forks, {}, &ForkPair::ratio_of_means);
    for (const PairSide side : {kBase, kHead})
      means_[side] = forks[forks.size() / 2].calls[side].mean_nanoseconds();
  }

  PairedSamples finished(bool has_means) {
    if (has_means) samples_.means = {means_[kBase], means_[kHead]};
    return std::move(samples_);
  }

  const std::array<PlannedCase, 2>& planned_;
  Seconds long_round_;
  BriefPace brief_;
  bool with_operators_;
  Stopwatch since_start_;
  std::array<std::optional<PausedWorker>, 2> workers_;
  std::array<bool, 2> is_forked_{};
  std::array<double, 2> means_{};
  PairedSamples samples_{"ns"};
};

// Starts both sides' pooled workers at once, and returns the time that took, which is charged to no case.
Seconds start_pooled_workers(const std::array<PlannedCase, 2>& planned, std::mt19937_64& random) {
  const Stopwatch watch;
  std::vector<WorkerPool*> starting;
  for (const PlannedCase& side : planned) {
    if (side.pool() != nullptr &&
        side.pool()->start_for(side.empty_result.id, side.worker_command(), side.timeout))
      starting.push_back(side.pool());
  }
  const std::jthread apart =
      starting.size() == 2 ? keep_on_other_core(starting[random() % 2]->idle_process()) : std::jthread();
  for (WorkerPool* pool : starting) pool->wait_until_loaded();
  return watch.elapsed();
}

class WorkerPairing {
 public:
  WorkerPairing(const PlannedCase& base, const PlannedCase& head)
      : planned_{base, head},
        may_be_brief_(base.catalog->brief_pool && head.catalog->brief_pool &&
                      !cuda_index(head.empty_result.id)) {}

  RoundResult operator()(std::mt19937_64& random, const RoundRequest& request) {
    RoundResult result;
    try {
      std::optional<PairedSamples> samples;
      if (may_be_brief_ && request.brief_round > Seconds::zero()) {
        std::array<PlannedCase, 2> brief = planned_;
        for (PlannedCase& side : brief) side.is_in_brief_round = true;
        result.shared_time = start_pooled_workers(brief, random);
        samples = WorkerRound(brief, request, false).try_side_by_side(random, brief_iterations_);
        may_be_brief_ = samples.has_value();
      }
      if (!samples) {
        result.shared_time += start_pooled_workers(planned_, random);
        samples = WorkerRound(planned_, request, ++whole_rounds_ <= kRoundsWithOperators)
                      .take(random, may_coexist_);
      }
      result.samples[{planned_[kHead].empty_result.id, "time"}] = std::move(*samples);
    } catch (const SideEnded& ending) {
      CaseResult& failure = (ending.side == kBase ? result.base_failures : result.head_failures)
                                .emplace_back(planned_[ending.side].empty_result);
      failure.status = ending.status;
      failure.reason = ending.reason;
    }
    return result;
  }

 private:
  std::array<PlannedCase, 2> planned_;
  bool may_be_brief_;
  bool may_coexist_ = true;
  std::uint64_t brief_iterations_ = 0;
  int whole_rounds_ = 0;
};

}  // namespace

TakeRound pair_workers(const PlannedCase& base, const PlannedCase& head) { return WorkerPairing(base, head); }

}  // namespace pawl::runner
