#include "kernels/cuda/rows/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace pawl::kernels::cuda {
namespace {

// CUDA keeps this much of a multiprocessor's shared memory for each block.
constexpr std::size_t kReservedSharedBytes = 1024;

// Two sets, used in turn, of four floats for each warp.
std::size_t scratch_bytes(std::size_t team_threads) {
  return team_threads <= kWarpSize ? 0 : 2 * (team_threads / kWarpSize) * 4 * sizeof(float);
}

class Planner {
 public:
  Planner(const Signature& signature, const Problem& problem, const Device& device)
      : has_(signature),
        problem_(problem),
        device_(device),
        per_vector_(kVectorBytes / size_of(problem.dtype)),
        vectors_(problem.columns / per_vector_) {}

  RowLayout plan() {
    if (vectors_ <= std::size_t{kWidestRegisterTeam} * kBatch) {
      hold_in_registers();
    } else {
      hold_in_shared_memory();
    }
    choose_grid();
    if (has_.dweight) plan_gather();
    return layout_;
  }

 private:
  void hold_in_registers() {
    constexpr std::size_t kNarrowBlock = 128;
    // Two lanes fill a 32-byte sector, which is the least that memory moves.
    const std::size_t lanes = std::max<std::size_t>(2, ceil_div(vectors_, kBatch));
    const bool narrow = lanes <= kWarpSize;
    layout_.strategy = narrow ? Strategy::warp : Strategy::block;
    split_row(1);
    share_.teams = narrow ? kNarrowBlock / std::bit_ceil(lanes) : 1;
    place(narrow ? std::bit_ceil(lanes) : round_up(lanes, kWarpSize), 0);
  }

  // Three blocks on a multiprocessor let one load while another computes. Fewer make up with more threads.
  void hold_in_shared_memory() {
    const bool has_clusters = device_.compute_capability >= 90;
    for (std::size_t blocks = 1; blocks <= (has_clusters ? kMostBlocksPerCluster : 1); blocks *= 2) {
      split_row(blocks);
      if (hold_slice(3)) return;
    }
    if (hold_slice(2) || hold_slice(1)) return;

    // The sums come first, as each is both read and written for every row.
    layout_.strategy = Strategy::streamed;
    place(share_.lanes, 0);
    if (layout_.geometry.shared_bytes > device_.shared_bytes_per_block) share_.sums_spilled = true;
    place(share_.lanes, 0);
    place(share_.lanes, (device_.shared_bytes_per_block - layout_.geometry.shared_bytes) / step_bytes());
  }

  // Returns whether so many blocks, each holding all of its slice, fit on a multiprocessor.
  bool hold_slice(std::size_t neighbours) {
    const std::size_t lanes = resident_threads(has_.dy) / std::bit_ceil(neighbours);
    const bool read_once = has_.one_output_per_row;
    place(lanes, read_once ? 0 : ceil_div(share_.slice, lanes));
    layout_.strategy = share_.blocks > 1 ? Strategy::cluster : Strategy::shared;
    if (read_once) layout_.strategy = Strategy::streamed;
    return layout_.geometry.shared_bytes <= device_.shared_bytes_per_block && blocks_that_fit() >= neighbours;
  }

  void split_row(std::size_t blocks) {
    share_.blocks = layout_.geometry.cluster = blocks;
    share_.slice = ceil_div(vectors_, blocks);
    if (has_.dweight)
      share_.sums = round_up(share_.slice * per_vector_, kSumsMargin) + std::size_t{2} * kSumsMargin;
  }

  [[nodiscard]] std::size_t step_bytes() const {
    return std::size_t{share_.lanes} * kVectorBytes * (has_.dy ? 2 : 1);
  }

  void place(std::size_t lanes, std::size_t held_steps) {
    share_.lanes = lanes;
    share_.held_steps = held_steps;
    share_.held_offset = scratch_bytes(lanes * share_.blocks);
    const std::size_t before_sums = share_.held_offset + held_steps * step_bytes();
    share_.sums_offset = before_sums;
    const std::size_t sums = share_.sums_spilled ? 0 : std::size_t{share_.teams} * share_.sums;
    layout_.geometry.block = {lanes * share_.teams};
    layout_.geometry.shared_bytes = before_sums + sums * sizeof(float);
  }

  [[nodiscard]] std::size_t blocks_that_fit() const {
    return device_.shared_bytes_per_multiprocessor / (layout_.geometry.shared_bytes + kReservedSharedBytes);
  }

  [[nodiscard]] std::size_t resident_clusters() const {
    const std::size_t blocks =
        device_.multiprocessors *
        std::min(blocks_that_fit(), resident_threads(has_.dy) / layout_.geometry.block.x);
    // A cluster must lie within one group of multiprocessors, which leaves some of them unused.
    return share_.blocks == 1 ? blocks : blocks * 7 / 8 / share_.blocks;
  }

  void choose_grid() {
    const std::size_t needed = ceil_div(problem_.rows, share_.teams);
    std::size_t clusters = kMostBlocksInX / share_.blocks;
    if (has_.dweight) {
      // Whole waves of teams that take many rows each, so that there are few partial sums. A team's rows
      // must be aligned alike, so that a column stays with one thread.
      const std::size_t period = problem_.columns % per_vector_ == 0 ? 1 : per_vector_;
      const std::size_t wave = std::max(period, resident_clusters() / period * period);
      clusters = std::min(clusters / period * period, round_up(ceil_div(needed, kMostRowsPerSum), wave));
    }
    layout_.geometry.grid = {std::min(needed, clusters) * share_.blocks};
  }

  void plan_gather() {
    layout_.partial_rows = layout_.geometry.grid.x / share_.blocks;
    layout_.spilled_sums_offset =
        round_up(layout_.partial_rows * problem_.columns * sizeof(float), kVectorBytes);
    layout_.workspace_bytes = layout_.spilled_sums_offset;
    if (share_.sums_spilled) layout_.workspace_bytes += layout_.geometry.grid.x * share_.sums * sizeof(float);

    // A narrow gradient is cut finer, to reach more multiprocessors.
    const std::size_t deepest = problem_.columns < 4096 ? 128 : 32;
    const std::size_t depth = std::min(deepest, std::bit_ceil(layout_.partial_rows / 8));
    const std::size_t width = std::max(kMostThreadsPerBlock / deepest, 128 / depth);
    layout_.gather = {{ceil_div(problem_.columns, width)}, {width, depth}, width * depth * sizeof(double)};
  }

  const Signature& has_;
  const Problem& problem_;
  const Device& device_;
  std::size_t per_vector_;
  std::size_t vectors_;
  RowLayout layout_;
  RowShare& share_ = layout_.share;
};

}  // namespace

RowLayout row_layout(const Signature& signature, const Problem& problem, const Device& device) {
  if (problem.columns == 0 || problem.columns > kMostColumns) {
    throw std::invalid_argument(
        fmt::format("a row has {} columns; on a GPU it needs 1 to {}", problem.columns, kMostColumns));
  }
  return Planner(signature, problem, device).plan();
}

}  // namespace pawl::kernels::cuda
