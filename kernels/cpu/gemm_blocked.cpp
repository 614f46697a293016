// An fp32 product with B packed once, in blocks that stay in the level 2 cache while the rows of A pass by.
#include <omp.h>

#include <cstring>
#include <functional>
#include <numeric>

#include "kernels/cpu/gemm_engine.h"
#include "kernels/cpu/gemm_tile.h"
#include "kernels/cpu/gemv.h"

namespace pawl::kernels {
namespace {

// A block takes 256 KiB. A panel is the part of it that one tile reads.
constexpr std::int64_t kBlockDepth = 256;
constexpr std::int64_t kBlockPanels = 16;
// A narrower block is deeper, up to this, so that A is read in longer runs.
constexpr std::int64_t kDeepestBlock = 1024;

std::int64_t pieces_of(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

std::int64_t matrices_in(const GemmOperand& operand) {
  return std::reduce(operand.sizes.begin(), operand.sizes.end() - 2, std::int64_t{1}, std::multiplies<>());
}

// Where the matrix of `operand` starts that is used for matrix `index` of `batch`, to which it broadcasts.
std::int64_t matrix_offset(const GemmOperand& operand, const GemmOperand& batch, std::int64_t index) {
  std::int64_t offset = 0;
  for (std::size_t i = batch.sizes.size() - 2; i-- > 0; index /= batch.sizes[i]) {
    if (operand.sizes[i] > 1) offset += index % batch.sizes[i] * operand.strides[i];
  }
  return offset;
}

std::int64_t row_stride(const GemmOperand& operand) { return operand.strides[operand.strides.size() - 2]; }

// The same matrices one after another, with `elements` in each. Only its batch strides have a meaning.
GemmOperand stacked(GemmOperand operand, std::int64_t elements) {
  for (std::size_t i = operand.sizes.size() - 2; i-- > 0; elements *= operand.sizes[i]) {
    operand.strides[i] = elements;
  }
  return operand;
}

class BlockedEngine final : public GemmEngine {
 public:
  BlockedEngine(const GemmProblem& problem, GemmOperand c, bool packed)
      : a_(problem.a), b_(problem.b), c_(std::move(c)), addend_(problem.addend), packed_(packed) {}

  [[nodiscard]] std::size_t scratchpad_bytes() const override {
    const std::int64_t of_a = gathers_a_ ? matrices_in(a_) * tiles_ * kTileRows * depth_ : 0;
    return ((packed_ ? 0 : packed_floats_) + of_a) * sizeof(float);
  }

  [[nodiscard]] Buffer pack(const void* b) const override {
    Buffer packed(packed_floats_ * sizeof(float));
#pragma omp parallel for schedule(static) if (packed_floats_ >= kThreadedProducts)
    for (std::int64_t i = 0; i < all_panels_; ++i) pack_panel(b, i, packed.as<float>());
    return packed;
  }

  [[nodiscard]] bool packs_like(const GemmEngine& other) const override {
    const auto* const blocked = dynamic_cast<const BlockedEngine*>(&other);
    return blocked != nullptr && blocked->b_.sizes == b_.sizes;
  }

  void run(const void* a, const void* b, const void* addend, void* c, void* scratchpad) const override {
    auto* gathered = static_cast<float*>(scratchpad);
    if (!packed_) {
      for (std::int64_t i = 0; i < all_panels_; ++i) pack_panel(b, i, gathered);
      b = gathered;
      gathered += packed_floats_;
    }
    const Data data{gathers_a_ ? gathered : static_cast<const float*>(a), static_cast<const float*>(b),
                    static_cast<const float*>(addend), static_cast<float*>(c)};
    const auto work = [&](std::int64_t thread, std::int64_t team) {
      if (shares_rows(team)) {
        return multiply_rows(data, static_cast<const float*>(a), gathered, tiles_ * thread / team * kTileRows,
                             std::min(rows_, tiles_ * (thread + 1) / team * kTileRows));
      }
      if (gathers_a_) {
        const std::int64_t count = matrices_in(a_) * depth_;
        gather_a(static_cast<const float*>(a), rows_, gathered, count * thread / team,
                 count * (thread + 1) / team);
        if (team > 1) {
#pragma omp barrier
        }
      }
      const std::int64_t count = matrices_ * blocks_ * tiles_;
      multiply_share(data, count * thread / team, count * (thread + 1) / team);
    };
    if (!threaded_) return work(0, 1);
#pragma omp parallel
    work(omp_get_thread_num(), omp_get_num_threads());
  }

 private:
  struct Data {
    const float* a;
    const float* b;
    const float* addend;
    float* c;
    std::int64_t first_row_of_a = 0;
  };

  // Threads that write to the same page of C would take each other's lines by prefetching them.
  [[nodiscard]] bool shares_rows(std::int64_t team) const {
    constexpr std::int64_t kPageFloats = 4096 / sizeof(float);
    return matrices_ == 1 && columns_ < kPageFloats * team && tiles_ >= 16 * team;
  }

  // Few rows cannot be shared evenly, so then each thread gets columns of its own.
  [[nodiscard]] std::int64_t count_blocks() const {
    const std::int64_t blocks = pieces_of(panels_, kBlockPanels);
    const std::int64_t threads = threaded_ ? omp_get_max_threads() : 1;
    if (matrices_ * blocks * tiles_ >= 16 * threads) return blocks;
    return std::min(panels_, pieces_of(blocks, threads) * threads);
  }

  [[nodiscard]] std::int64_t block_offset(std::int64_t first_depth, std::int64_t panel) const {
    return (first_depth * panels_ + panel * std::min(block_depth_, depth_ - first_depth)) * kTileColumns;
  }

  // Each matrix becomes (block of depths, panel, depth, kTileColumns), padded with zeros. `index` counts
  // the panels of all matrices.
  void pack_panel(const void* matrices, std::int64_t index, float* packed) const {
    const float* const b = static_cast<const float*>(matrices) + matrix_offset(b_, b_, index / panels_);
    const std::int64_t panel = index % panels_;
    packed += matrix_offset(packed_b_, b_, index / panels_);
    for (std::int64_t depth = 0; depth < depth_; ++depth) {
      const std::int64_t within = depth % block_depth_;
      float* to = packed + block_offset(depth - within, panel) + within * kTileColumns;
      for (std::int64_t column = panel * kTileColumns; column < (panel + 1) * kTileColumns; ++column) {
        *to++ = column < columns_ ? b[depth * row_stride(b_) + column * b_.strides.back()] : 0;
      }
    }
  }

  // Copies columns of a column-major A, counted through all its matrices, to (tile, depth, kTileRows).
  // Several at a time, so that each line of memory is read once and written once.
  void gather_a(const float* a, std::int64_t all_rows, float* gathered, std::int64_t first,
                std::int64_t end) const {
    constexpr std::int64_t kAtOnce = 8;
    const std::int64_t stride = a_.strides.back();
    for (std::int64_t count = 0; first < end; first += count) {
      const std::int64_t depth = first % depth_;
      count = std::min({kAtOnce, end - first, depth_ - depth});
      const float* const from = a + matrix_offset(a_, a_, first / depth_) + depth * stride;
      float* const to = gathered + matrix_offset(gathered_a_, a_, first / depth_) + depth * kTileRows;
      const auto copy = [&](std::int64_t row, std::int64_t rows) {
        for (std::int64_t i = 0; i < count; ++i) {
          std::memcpy(to + row * depth_ + i * kTileRows, from + i * stride + row, rows * sizeof(float));
        }
      };
      std::int64_t row = 0;
      for (; row + kTileRows <= all_rows; row += kTileRows) copy(row, kTileRows);
      if (row < all_rows) copy(row, all_rows - row);
    }
  }

  // A is gathered a few rows at a time, to one place that then stays in the cache.
  void multiply_rows(Data data, const float* a, float* gathered, std::int64_t first, std::int64_t end) const {
    const std::int64_t at_once = gathers_a_ ? 32 * kTileRows : end - first;
    for (std::int64_t row = first; row < end; row += at_once) {
      const std::int64_t rows = std::min(at_once, end - row);
      if (gathers_a_) {
        gather_a(a + row, rows, gathered + first * depth_, 0, depth_);
        data.first_row_of_a = row - first;
      }
      for (std::int64_t block = 0; block < blocks_; ++block) multiply_block(data, 0, block, row, row + rows);
    }
  }

  // Rows of tiles are counted through each block of columns of each matrix.
  void multiply_share(const Data& data, std::int64_t first, std::int64_t end) const {
    for (std::int64_t count = 0; first < end; first += count) {
      const std::int64_t tile = first % tiles_;
      const std::int64_t block = first / tiles_;
      count = std::min(end - first, tiles_ - tile);
      multiply_block(data, block / blocks_, block % blocks_, tile * kTileRows,
                     std::min(rows_, (tile + count) * kTileRows));
    }
  }

  void multiply_block(const Data& data, std::int64_t matrix, std::int64_t block, std::int64_t first_row,
                      std::int64_t end_row) const {
    const std::int64_t panel = panels_ * block / blocks_;
    const std::int64_t column = panel * kTileColumns;
    const float* const a = data.a + matrix_offset(gathers_a_ ? gathered_a_ : a_, c_, matrix);
    const float* const b = data.b + matrix_offset(packed_b_, c_, matrix);
    const std::int64_t a_step = gathers_a_ ? depth_ : row_stride(a_);
    TileRow tiles{.columns = std::min(columns_, panels_ * (block + 1) / blocks_ * kTileColumns) - column,
                  .a_row_stride = gathers_a_ ? 1 : row_stride(a_),
                  .a_depth_stride = gathers_a_ ? kTileRows : 1,
                  .c_stride = columns_};
    for (std::int64_t depth = 0; depth < depth_; depth += block_depth_) {
      tiles.depth = std::min(block_depth_, depth_ - depth);
      tiles.b = b + block_offset(depth, panel);
      // The first block of depths adds the addend, and later ones add to the result.
      const GemmAddend kind = depth == 0 ? addend_ : GemmAddend::matrix;
      const float* const addend = depth == 0 ? data.addend : data.c;
      tiles.addend_stride = kind == GemmAddend::matrix ? columns_ : 0;
      for (std::int64_t row = first_row; row < end_row; row += kTileRows) {
        const std::int64_t row_of_c = matrix * rows_ + row;
        tiles.rows = std::min(kTileRows, end_row - row);
        tiles.a = a + (row - data.first_row_of_a) * a_step + depth * tiles.a_depth_stride;
        tiles.next_a = row + 2 * kTileRows <= end_row ? tiles.a + kTileRows * a_step : nullptr;
        tiles.addend = kind == GemmAddend::none ? nullptr : addend + row_of_c * tiles.addend_stride + column;
        tiles.c = data.c + row_of_c * columns_ + column;
        multiply(tiles);
      }
    }
  }

  GemmOperand a_, b_, c_;
  GemmAddend addend_;
  bool packed_;
  std::int64_t matrices_ = matrices_in(c_);
  std::int64_t rows_ = c_.sizes[c_.sizes.size() - 2];
  std::int64_t depth_ = a_.sizes.back();
  std::int64_t columns_ = c_.sizes.back();
  std::int64_t tiles_ = pieces_of(rows_, kTileRows);
  std::int64_t panels_ = pieces_of(columns_, kTileColumns);
  std::int64_t block_depth_ =
      std::min(kDeepestBlock, kBlockDepth* std::max<std::int64_t>(1, kBlockPanels / panels_));
  std::int64_t all_panels_ = matrices_in(b_) * panels_;
  std::int64_t packed_floats_ = all_panels_ * kTileColumns * depth_;
  bool threaded_ = matrices_ * rows_ * depth_ * columns_ >= kThreadedProducts;
  std::int64_t blocks_ = count_blocks();
  bool gathers_a_ = depth_ > 1 && a_.strides.back() != 1;
  GemmOperand gathered_a_ = stacked(a_, tiles_* kTileRows* depth_);
  GemmOperand packed_b_ = stacked(b_, panels_* kTileColumns* depth_);
};

}  // namespace

std::shared_ptr<const GemmEngine> blocked_engine(const GemmProblem& problem, const GemmOperand& c,
                                                 bool packed) {
  return std::make_shared<BlockedEngine>(problem, c, packed);
}

}  // namespace pawl::kernels
