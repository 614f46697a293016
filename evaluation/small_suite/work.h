// Three kinds of work, each done in 100 like parts, so that a change of kParts adds an exact share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

namespace work {

inline constexpr int kParts = 100;

inline std::uint64_t next(std::uint64_t& state) {
  return state = state * 6364136223846793005U + 1442695040888963407U;
}

[[gnu::noinline]] inline std::uint64_t sort_numbers() {
  std::uint64_t state = 1;
  std::vector<std::uint64_t> numbers(64);
  for (int part = 0; part < kParts; ++part) {
    state = 1;
    for (std::uint64_t& number : numbers) number = next(state);
    std::sort(numbers.begin(), numbers.end());
  }
  return numbers.front();
}

[[gnu::noinline]] inline std::uint64_t fill_map() {
  std::uint64_t sizes = 0;
  for (int part = 0; part < kParts; ++part) {
    std::uint64_t state = 1;
    std::map<std::uint64_t, int> map;
    for (int entry = 0; entry < 32; ++entry) map[next(state)] = entry;
    sizes += map.size();
  }
  return sizes;
}

[[gnu::noinline]] inline std::uint64_t sum_table() {
  static const std::vector<std::uint32_t> table(4096, 3);
  std::uint64_t sum = 0;
  for (int part = 0; part < kParts; ++part) {
    for (const std::uint32_t entry : table) sum = sum * 3 + entry;
  }
  return sum;
}

}  // namespace work
