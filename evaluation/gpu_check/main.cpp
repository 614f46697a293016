// The driver of `./dev gpu-check`: checks every kernel and GEMM of a worker, and prints their speeds.
#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <optional>

#include "evaluation/gpu_check/cases.h"
#include "evaluation/gpu_check/worker.h"

namespace pawl::gpu_check {
namespace {

using nlohmann::json;
using namespace std::chrono_literals;

constexpr const char* kUsage =
    "Usage: pawl-gpu-check [--device cuda|cuda:N|cpu] [--seconds N] [--small] [--python PROGRAM] WORKER\n";
constexpr auto kTimeForOneCase = 60s;
constexpr int kSamples = 9;
constexpr double kBatchNanoseconds = 2e6;

enum ExitStatus { kPassed, kFailed, kBadUsage, kEnvironment };

struct Options {
  std::string worker;
  std::string device = "cuda";
  std::string python;  // One that has PyTorch, and pawl's package on its path.
  long seconds = 400;
  bool small = false;
};

struct Speed {
  double nanoseconds = 0;
  double bytes = 0;
  double flops = 0;

  [[nodiscard]] double gigabytes_per_second() const { return bytes / nanoseconds; }
};

struct Row {
  Case timed;
  Speed own;
  std::optional<Speed> torch;
};

std::optional<Options> read_options(const std::vector<std::string>& words) {
  Options options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool has_value = word + 1 != words.end();
    if (*word == "--small") {
      options.small = true;
    } else if (*word == "--device" && has_value) {
      options.device = *++word;
    } else if (*word == "--python" && has_value) {
      options.python = *++word;
    } else if (*word == "--seconds" && has_value) {
      options.seconds = std::strtol((++word)->c_str(), nullptr, 10);
    } else if (word->starts_with('-') || !options.worker.empty()) {
      return std::nullopt;
    } else {
      options.worker = *word;
    }
  }
  return options.worker.empty() || options.seconds <= 0 ? std::nullopt : std::optional(options);
}

// Empty if the case is accurate.
std::string inaccuracy(const json& metrics) {
  if (!metrics.contains("error")) return "the case has no check";
  const json& value = metrics["error"].at("value");
  const double bound = metrics["error"].at("bound");
  if (!value.is_number()) return "the error is not a finite number";
  return value <= bound
             ? ""
             : fmt::format("the error {:.3g} is past its bound {:.3g}", value.get<double>(), bound);
}

// Throws CaseEnded, also if the case is inaccurate.
Speed run_case(Worker& worker, const Case& one, Clock::time_point end) {
  const Clock::time_point deadline = std::min(end, Clock::now() + kTimeForOneCase);
  const auto sample = [&](double iterations) {
    const json request{{"request", "sample"}, {"iterations", std::llround(iterations)}};
    return worker.ask(request, deadline).at("ns").get<double>() / iterations;
  };
  worker.ask({{"request", "prepare"}, {"name", one.name}, {"params", one.params}, {"measure", "time"}},
             deadline);
  const std::string problem = inaccuracy(worker.ask({{"request", "check"}}, deadline).at("metrics"));
  std::vector<double> samples;
  if (one.is_timed && problem.empty()) {
    const double iterations = std::clamp(std::ceil(kBatchNanoseconds / sample(1)), 1.0, 100.0);
    for (int i = 0; i < kSamples; ++i) samples.push_back(sample(iterations));
    std::sort(samples.begin(), samples.end());
  }
  const json summary = worker.ask({{"request", "finish"}}, deadline);
  if (!problem.empty()) throw CaseEnded(problem, false);
  return {samples.empty() ? 0 : samples[kSamples / 2], summary.value("bytes", 0.0),
          summary.value("flops", 0.0)};
}

// A recipe may need a newer GPU or toolkit. Any other skip, such as cuBLASLt having no algorithm for a
// product that keeps its rules, leaves a kernel unchecked.
bool is_excused(const Case& one, const std::string& reason) {
  return one.params.contains("recipe") && (reason.find("compute capability") != std::string::npos ||
                                           reason.find("need CUDA") != std::string::npos);
}

class Check {
 public:
  explicit Check(Options options) : options_(std::move(options)), worker_({options_.worker}) {}

  ExitStatus run() {
    const json listing = worker_.ask({{"request", "list"}}, Clock::now() + kTimeForOneCase);
    if (!announce(listing)) return kEnvironment;
    const std::vector<Case> cases = cases_of(listing, options_.device, options_.small);
    for (const Case& one : cases) {
      if (Clock::now() < end_) check(one);
    }
    worker_.stop();
    if (!options_.python.empty()) time_pytorch();
    print_table();
    const std::size_t unreached = cases.size() - passed_ - failed_ - skipped_;
    fmt::print("\n{} cases: {} passed, {} failed, {} skipped{}\n", cases.size(), passed_, failed_, skipped_,
               unreached == 0 ? "" : fmt::format(", {} not reached in time; raise --seconds", unreached));
    // The copy alone proves nothing.
    return failed_ == 0 && unreached == 0 && passed_ > 1 ? kPassed : kFailed;
  }

 private:
  [[nodiscard]] bool announce(const json& listing) const {
    const json cuda = listing.value("cuda", json::object());
    const json devices = cuda.value("devices", json::array());
    if (options_.device != "cpu" && devices.empty()) {
      fmt::print(stderr,
                 "error: there is no GPU to check: {}\nRun this on a machine where nvidia-smi shows one.\n",
                 cuda.value("problem", "the worker reports none"));
      return false;
    }
    for (const json& gpu : devices) {
      fmt::print("gpu: {} ({:.0f} GiB), driver {}\n", gpu.at("model").get<std::string>(),
                 gpu.at("memory").get<double>() / 0x1p30, cuda.value("driver", "unknown"));
    }
    for (const auto& [part, version] : listing.at("toolchain").get<std::map<std::string, std::string>>())
      fmt::print("{}: {}\n", part, version);
    return true;
  }

  void check(const Case& one) {
    try {
      const Speed speed = run_case(worker_, one, end_);
      if (one.is_timed) rows_.push_back({one, speed});
      ++passed_;
    } catch (const CaseEnded& ending) {
      const bool is_skip = ending.is_skip && is_excused(one, ending.what());
      ++(is_skip ? skipped_ : failed_);
      fmt::print("{} {}: {}\n", is_skip ? "skipped" : "FAILED", one.label(), ending.what());
    }
  }

  // Eager only, as compiling each case would take longer than all the rest.
  void time_pytorch() {
    // Its profiler logs lines for every case.
    Worker torch({options_.python, "-m", "pawl", "-m", "pawl_benchmarks"}, /*is_silenced=*/true);
    for (Row& row : rows_) {
      Case same = row.timed;
      same.params.insert({{"backend", "torch"}, {"mode", "eager"}});
      try {
        if (Clock::now() >= end_)
          return fmt::print("PyTorch: the time was up before {}\n", row.timed.label());
        row.torch = run_case(torch, same, end_);
      } catch (const CaseEnded& ending) {
        fmt::print("PyTorch has no time for {}: {}\n", row.timed.label(), ending.what());
      }
    }
  }

  void print_table() const {
    std::size_t width = 0;
    for (const Row& row : rows_) width = std::max(width, row.timed.label().size());
    const auto print_line = [&](const auto&... cells) {
      fmt::print("{:<{}} {:>10} {:>8} {:>8} {:>8} {:>12} {:>15} {:>10}\n", cells...);
    };
    const auto cell = [](double value, int digits, const char* unit = "") {
      return value > 0 ? fmt::format("{:.{}f}{}", value, digits, unit) : "-";
    };
    const bool has_copy = !rows_.empty() && rows_.front().timed.name == "copy_bandwidth";
    fmt::print("\n");
    print_line("case", width, "us", "GB/s", "of copy", "TFLOP/s", "PyTorch GB/s", "PyTorch TFLOP/s",
               "speedup");
    for (const Row& row : rows_) {
      const Speed& own = row.own;
      // The work is ours on both sides, so that the rates differ only by the times.
      const double torch_per_nanosecond = row.torch ? 1 / row.torch->nanoseconds : 0;
      const double share =
          has_copy ? own.gigabytes_per_second() / rows_.front().own.gigabytes_per_second() : 0;
      print_line(row.timed.label(), width, cell(own.nanoseconds / 1e3, 1),
                 cell(own.gigabytes_per_second(), 1), cell(100 * share, 0, "%"),
                 cell(own.flops / own.nanoseconds / 1e3, 3), cell(own.bytes * torch_per_nanosecond, 1),
                 cell(own.flops * torch_per_nanosecond / 1e3, 3),
                 cell(row.torch ? row.torch->nanoseconds / own.nanoseconds : 0, 2, "x"));
    }
    if (options_.python.empty())
      fmt::print("PyTorch is not installed, so there is nothing to compare with.\n");
  }

  Options options_;
  Worker worker_;
  Clock::time_point end_ = Clock::now() + std::chrono::seconds(options_.seconds);
  std::vector<Row> rows_;
  std::size_t passed_ = 0;
  std::size_t failed_ = 0;
  std::size_t skipped_ = 0;
};

int run(const std::vector<std::string>& words) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::optional<Options> options = read_options(words);
  if (options) return Check(*options).run();
  std::fputs(kUsage, stderr);
  return kBadUsage;
}

}  // namespace
}  // namespace pawl::gpu_check

int main(int count, char** words) {
  try {
    return pawl::gpu_check::run({words + 1, words + count});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return pawl::gpu_check::kEnvironment;
  }
}
