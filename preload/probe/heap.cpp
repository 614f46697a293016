// Counts a region's allocations, and the most bytes that they hold at once.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <utility>

#include "preload/next.h"
#include "preload/probe/region.h"

namespace pawl::probe {
namespace {

// Each allocation gets its stack up to this many. After that ever fewer do, and stand for the others.
constexpr std::uint64_t kFullyTraced = 4096;

// The size that was asked for is kept, as malloc's own size of a block depends on the heap's history.
struct Block {
  void* address = nullptr;
  std::size_t size = 0;
  Block* next = nullptr;
};

struct Totals {
  std::uint64_t allocations = 0;
  std::uint64_t blocks = 0;
  std::uint64_t held = 0;
  std::uint64_t peak = 0;
  Record untraced{Kind::allocation};
};

std::array<Block*, 1 << 18> buckets;
Totals totals;
std::atomic_flag is_locked;
__attribute__((tls_model("initial-exec"))) thread_local bool is_inside = false;

// Lets one thread in at a time, and keeps the probe's own allocations out of the count.
template <typename Action>
void exclusively(Action action) {
  if (std::exchange(is_inside, true)) return;
  while (is_locked.test_and_set(std::memory_order_acquire)) continue;
  action();
  is_locked.clear(std::memory_order_release);
  is_inside = false;
}

bool is_watching() { return (current_work.load(std::memory_order_relaxed) & (kCountHeap | kTraceHeap)) != 0; }

Block*& bucket_of(void* address) {
  return buckets[reinterpret_cast<std::uintptr_t>(address) / 16 % buckets.size()];
}

void drop(Block*& link) {
  Block* block = std::exchange(link, link->next);
  totals.held -= block->size;
  --totals.blocks;
  PAWL_NEXT(free)(block);
}

void* counted(void* address, std::size_t size) {
  if (address == nullptr || !is_watching()) return address;
  exclusively([&] {
    if (auto* block = static_cast<Block*>(PAWL_NEXT(malloc)(sizeof(Block)))) {
      *block = {address, size, bucket_of(address)};
      bucket_of(address) = block;
      ++totals.blocks;
      totals.held += size;
    }
    totals.peak = std::max(totals.peak, totals.held);
    totals.untraced.bytes += size;
    if (++totals.untraced.count > totals.allocations++ / kFullyTraced && (current_work & kTraceHeap) != 0)
      write_record(std::exchange(totals.untraced, {Kind::allocation}));
  });
  return address;
}

void forget(void* address) {
  if (address == nullptr || !is_watching()) return;
  exclusively([&] {
    Block** link = &bucket_of(address);
    while (*link != nullptr && (*link)->address != address) link = &(*link)->next;
    if (*link != nullptr) drop(*link);
  });
}

}  // namespace

void begin_heap_region() {
  exclusively([] {
    for (auto* bucket = buckets.begin(); totals.blocks > 0; ++bucket) {
      while (*bucket != nullptr) drop(*bucket);
    }
    totals = {};
  });
}

void end_heap_region() {
  exclusively(
      [] { write_record({.kind = Kind::heap_totals, .count = totals.allocations, .bytes = totals.peak}); });
}

}  // namespace pawl::probe

// NOLINTBEGIN(*-parameter-name)
using pawl::probe::counted;

PAWL_EXPORT void* malloc(std::size_t size) noexcept { return counted(PAWL_NEXT(malloc)(size), size); }

PAWL_EXPORT void* calloc(std::size_t count, std::size_t size) noexcept {
  // Before glibc 2.34 the search for the next calloc calls calloc, and copes with getting nothing.
  static bool is_searching = false;
  static decltype(&calloc) found = nullptr;
  if (found == nullptr && std::exchange(is_searching, true)) return nullptr;
  if (found == nullptr) found = PAWL_NEXT(calloc);
  return counted(found(count, size), count * size);
}

PAWL_EXPORT void* realloc(void* address, std::size_t size) noexcept {
  pawl::probe::forget(address);
  return counted(PAWL_NEXT(realloc)(address, size), size);
}

PAWL_EXPORT void* memalign(std::size_t alignment, std::size_t size) noexcept {
  return counted(PAWL_NEXT(memalign)(alignment, size), size);
}

PAWL_EXPORT void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return counted(PAWL_NEXT(aligned_alloc)(alignment, size), size);
}

PAWL_EXPORT int posix_memalign(void** address, std::size_t alignment, std::size_t size) noexcept {
  const int error = PAWL_NEXT(posix_memalign)(address, alignment, size);
  if (error == 0) counted(*address, size);
  return error;
}

PAWL_EXPORT void free(void* address) noexcept {
  pawl::probe::forget(address);
  PAWL_NEXT(free)(address);
}
// NOLINTEND(*-parameter-name)
