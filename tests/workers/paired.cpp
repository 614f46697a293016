// A worker for the tests of paired runs. It reads what to do from files in its checkout.
#include <fcntl.h>
#include <pawl/benchmark.h>
#include <pawl/profile.h>
#include <sys/file.h>
#include <unistd.h>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

// Shared by both sides.
std::filesystem::path shared_file(const char* name) {
  return std::filesystem::path(std::getenv("SHARED_FOLDER")) / name;
}

// Waiting on the clock takes as long on a busy machine as on an idle one.
void spin(int microseconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(microseconds);
  while (std::chrono::steady_clock::now() < end) {
  }
}

int cost() {
  int microseconds = 0;
  if (!(std::ifstream("cost.txt") >> microseconds)) throw std::runtime_error("no cost.txt");
  return microseconds;
}

void waits(pawl::State& state) {
  std::ofstream(shared_file("processes"), std::ios::app) << getpid() << '\n';
  const int microseconds = cost();
  state.measure([=] { spin(microseconds); });
}
PAWL_BENCHMARK(waits);

// With `once.txt`, a process fails its second case, as if it could not set a device up twice.
void crowd(pawl::State& state) {
  static int cases = 0;
  if (++cases > 1 && std::filesystem::exists("once.txt")) throw std::runtime_error("this process is used up");
  std::ofstream(shared_file("processes"), std::ios::app) << getpid() << '\n';
  const int microseconds = state.integer("number") == 7 ? cost() : 20;
  state.measure([=] { spin(microseconds); });
}
PAWL_BENCHMARK(crowd).grid({{"number", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}}, {"copy", {0, 1}}}, {"long"});

void stages(pawl::State& state) {
  const int microseconds = cost();
  state.time_operators();
  state.measure([=] {
    const pawl::Span steady("steady");
    spin(100);
    const pawl::Span varies("varies");
    spin(microseconds);
  });
}
PAWL_BENCHMARK(stages);

void counts(pawl::State& state) {
  const int steps = cost();
  state.measure([=] {
    for (int step = 0; step < steps; ++step) pawl::keep(step);
  });
}
PAWL_BENCHMARK(counts);

// Notes the state of the other side's process, which has a thread that never rests.
void watches(pawl::State& state) {
  std::ofstream(shared_file("processes"), std::ios::app) << getpid() << '\n';
  const std::jthread restless([](const std::stop_token& stop) {
    while (!stop.stop_requested()) spin(10);
  });
  state.measure([] {
    std::ifstream processes(shared_file("processes"));
    for (pid_t other = 0; processes >> other;) {
      std::string pid;
      std::string name;
      std::string status;
      if (other != getpid() &&
          std::ifstream("/proc/" + std::to_string(other) + "/stat") >> pid >> name >> status) {
        std::ofstream(shared_file("states"), std::ios::app) << status;
      }
    }
  });
}
PAWL_BENCHMARK(watches);

// Fails if its twin is alive.
void fills_memory(pawl::State& state) {
  if (flock(open(shared_file("only-one").c_str(), O_RDWR | O_CREAT, 0600), LOCK_EX | LOCK_NB) != 0) {
    throw std::runtime_error("two are prepared at once");
  }
  const std::vector<char> ballast(std::size_t{300} << 20, 1);
  const int microseconds = cost();
  state.measure([&] {
    pawl::keep(ballast.data());
    spin(microseconds);
  });
}
PAWL_BENCHMARK(fills_memory);

}  // namespace
