// Runs a grid, one cluster of blocks at a time.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <string>
#include <vector>

#include "tests/cuda/shim/fiber.h"
#include "tests/cuda/shim/shim.h"

namespace pawl::shim {

Position position;

namespace {

using kernels::cuda::Extent;
using kernels::cuda::Geometry;
using kernels::cuda::kWarpSize;

enum class Waits { no, for_warp, for_block, for_cluster, exited };

struct Warp;
struct Block;

struct Thread {
  Fiber* fiber = nullptr;
  Block* block = nullptr;
  Warp* warp = nullptr;
  uint3 index{};
  int lane = 0;
  Waits waits = Waits::no;
  int barrier_line = 0;
  unsigned mask = 0;
  int source_lane = 0;
  std::uint64_t offered = 0;
  Exchanged received{};
  std::vector<std::pair<uint4*, uint4>> copies;
};

struct Warp {
  Thread* lanes = nullptr;
  int size = 0;
  unsigned alive = 0;
  unsigned exchanging = 0;
};

struct Block {
  uint3 index{};
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::vector<std::byte> shared;
  std::size_t alive = 0;
};

uint3 coordinates(std::size_t index, const Extent& extent) {
  return {static_cast<unsigned>(index % extent.x), static_cast<unsigned>(index / extent.x % extent.y),
          static_cast<unsigned>(index / extent.x / extent.y)};
}

std::deque<Fiber> fibers;
std::vector<Block> cluster;
bool cluster_has_met = false;
Thread* running = nullptr;
std::string fault;

// A fiber cannot throw to the launch, so it leaves a message and is never resumed.
void fail(std::string_view message) {
  fault = message;
  Fiber::yield();
}

void wait(Waits what) {
  running->waits = what;
  Fiber::yield();
}

void build_cluster(const Geometry& geometry) {
  const std::size_t threads = geometry.block.count();
  while (fibers.size() < threads * geometry.cluster) fibers.emplace_back();
  cluster = std::vector<Block>(geometry.cluster);
  auto fiber = fibers.begin();
  for (Block& block : cluster) {
    block.threads.resize(threads);
    block.warps.resize(kernels::cuda::ceil_div(threads, kWarpSize));
    block.shared = std::vector<std::byte>(geometry.shared_bytes);
    for (std::size_t i = 0; i < threads; ++i) {
      Warp& warp = block.warps[i / kWarpSize];
      block.threads[i] = {&*fiber++, &block, &warp, coordinates(i, geometry.block), warp.size++};
      if (warp.lanes == nullptr) warp.lanes = &block.threads[i];
    }
  }
}

void start(Block& block, uint3 index, const std::function<void()>& body) {
  block.index = index;
  block.alive = block.threads.size();
  if (!block.shared.empty()) std::memset(block.shared.data(), 0xFF, block.shared.size());
  for (Thread& thread : block.threads) {
    thread.waits = Waits::no;
    thread.copies.clear();
    thread.warp->alive |= 1U << thread.lane;
    thread.fiber->start(body);
  }
}

void resume(Thread& thread) {
  running = &thread;
  position.thread = thread.index;
  position.block = thread.block->index;
  thread.fiber->resume();
  if (!fault.empty()) throw Fault(std::exchange(fault, {}));
  if (!thread.fiber->finished()) return;
  thread.waits = Waits::exited;
  thread.warp->alive &= ~(1U << thread.lane);
  --thread.block->alive;
}

// Completes each exchange that every living lane of its mask has reached.
bool release_lanes(Warp& warp) {
  const unsigned before = warp.exchanging;
  for (unsigned left = before; left != 0;) {
    const unsigned mask = warp.lanes[std::countr_zero(left)].mask;
    unsigned group = 0;
    unsigned ballot = 0;
    for (int lane = 0; lane < warp.size; ++lane) {
      if ((left >> lane & 1) == 0 || warp.lanes[lane].mask != mask) continue;
      group |= 1U << lane;
      if (warp.lanes[lane].offered != 0) ballot |= 1U << lane;
    }
    left &= ~group;
    if (group != (mask & warp.alive)) continue;
    warp.exchanging &= ~group;
    for (unsigned lanes = group; lanes != 0; lanes &= lanes - 1) {
      Thread& thread = warp.lanes[std::countr_zero(lanes)];
      const bool present = (group >> thread.source_lane & 1) != 0;
      thread.received = {present ? warp.lanes[thread.source_lane].offered : UINT64_MAX, ballot};
      thread.waits = Waits::no;
    }
  }
  return warp.exchanging != before;
}

void run_warp(Warp& warp, bool downwards) {
  do {
    for (int i = 0; i < warp.size; ++i) {
      Thread& thread = warp.lanes[downwards ? warp.size - 1 - i : i];
      if (thread.waits == Waits::no) resume(thread);
    }
  } while (release_lanes(warp));
  if (warp.exchanging != 0) throw Fault("a shuffle waits for a lane of its mask that never comes");
}

// Returns when every thread has exited or waits for the cluster.
void run_block(Block& block, bool downwards) {
  for (;;) {
    const std::size_t warps = block.warps.size();
    for (std::size_t i = 0; i < warps; ++i) run_warp(block.warps[downwards ? warps - 1 - i : i], downwards);
    const auto first = std::ranges::find(block.threads, Waits::for_block, &Thread::waits);
    if (first == block.threads.end()) return;
    for (Thread& thread : block.threads) {
      if (thread.waits == Waits::exited) continue;
      if (thread.waits != Waits::for_block || thread.barrier_line != first->barrier_line) {
        throw Fault(fmt::format("not every thread reaches the barrier on line {}", first->barrier_line));
      }
      thread.waits = Waits::no;
    }
  }
}

void run_cluster(bool downwards) {
  for (cluster_has_met = false;; cluster_has_met = true) {
    for (std::size_t i = 0; i < cluster.size(); ++i) {
      run_block(cluster[downwards ? cluster.size() - 1 - i : i], downwards);
    }
    if (std::ranges::all_of(cluster, [](const Block& block) { return block.alive == 0; })) return;
    for (Block& block : cluster) {
      for (Thread& thread : block.threads) {
        if (thread.waits == Waits::exited) throw Fault("not every thread reaches the cluster's barrier");
        thread.waits = Waits::no;
      }
    }
  }
}

}  // namespace

void run_grid(const Geometry& geometry, const std::function<void()>& thread) {
  position.block_size = dim3(geometry.block.x, geometry.block.y, geometry.block.z);
  position.grid_size = dim3(geometry.grid.x, geometry.grid.y, geometry.grid.z);
  build_cluster(geometry);
  const std::size_t clusters = geometry.grid.count() / geometry.cluster;
  const bool reversed = settings().reversed;
  try {
    for (std::size_t i = 0; i < std::min(clusters, settings().most_clusters); ++i) {
      const std::size_t which = reversed ? clusters - 1 - i : i;
      std::size_t index = which * geometry.cluster;
      for (Block& block : cluster) start(block, coordinates(index++, geometry.grid), thread);
      run_cluster((which % 2 == 1) != reversed);
    }
  } catch (const Fault&) {
    fibers.clear();  // They are part of the way through the kernel.
    throw;
  }
}

int lane() { return running->lane; }

void sync_block(int line) {
  if (settings().removes_barrier && settings().removes_barrier(line)) return;
  running->barrier_line = line;
  wait(Waits::for_block);
}

void sync_cluster() { wait(Waits::for_cluster); }

Exchanged exchange_in_warp(unsigned mask, std::uint64_t value, int source_lane) {
  Thread& thread = *running;
  if ((mask >> thread.lane & 1) == 0) fail("a lane is missing from its own shuffle's mask");
  thread.mask = mask;
  thread.offered = value;
  thread.source_lane = source_lane;
  thread.warp->exchanging |= 1U << thread.lane;
  wait(Waits::for_warp);
  return thread.received;
}

void* dynamic_shared_memory() { return running->block->shared.data(); }

void* in_block(void* shared, unsigned rank) {
  if (rank >= cluster.size()) fail("the cluster has no such block");
  if (!cluster_has_met || cluster[rank].alive == 0) fail("shared memory of a block that may not be running");
  return cluster[rank].shared.data() + (static_cast<std::byte*>(shared) - running->block->shared.data());
}

void copy_async(uint4* shared, uint4 value) {
  *shared = {~0U, ~0U, ~0U, ~0U};
  running->copies.emplace_back(shared, value);
}

void wait_for_copies() {
  for (const auto& [shared, value] : running->copies) *shared = value;
  running->copies.clear();
}

}  // namespace pawl::shim
