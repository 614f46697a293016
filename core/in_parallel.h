// A loop whose steps are shared among a few threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <thread>
#include <vector>

namespace pawl {

// Each thread reserves 72 MB of address space, for its stack and its heap, so there are at most four.
[[nodiscard]] inline std::size_t most_threads() {
  return std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, 4);
}

// Calls `work` once with each number below `count`, in any order, on several threads if `count` is large.
template <typename Work>
void for_each_in_parallel(std::size_t count, Work work, std::size_t fewest_per_thread = 250) {
  std::atomic<std::size_t> next = 0;
  const auto work_through = [&] {
    for (std::size_t i = next++; i < count; i = next++) work(i);
  };
  const std::size_t threads = std::min(most_threads(), count / fewest_per_thread);
  std::vector<std::future<void>> others;
  // Where no thread can be started, the work is deferred to this thread.
  while (others.size() + 1 < threads)
    others.push_back(std::async(std::launch::async | std::launch::deferred, work_through));
  work_through();
  for (std::future<void>& other : others) other.get();
}

}  // namespace pawl
