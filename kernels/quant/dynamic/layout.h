// How packed weights and inputs lie in memory.
//
// The kernels multiply 32-bit words: four int8, two bf16 or one float. e4m3 is widened to bf16 and fp16 to
// float, both exactly. A vector holds one word of each of several outputs, and a word of x is broadcast.
//
//   chunk  the inputs that fill 64 bytes of a row of x
//   step   one word for each output. A chunk has 16 steps, or 8 with 2:4 sparsity
//   strip  16 outputs. Its chunks follow each other, each as codes[step][output] and then, with 2:4
//          sparsity, positions[word][output]
//   group  four strips, which have the same blocks
//   band   12 rows of x, or the last few, as bytes[chunk][row][64]
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernels/buffer.h"
#include "kernels/quant/dynamic/linear.h"
#include "kernels/quant/prune.h"

namespace pawl::kernels {

inline constexpr std::int64_t kChunkBytes = 64;
inline constexpr std::int64_t kStripOutputs = 16;
inline constexpr std::int64_t kGroupOutputs = kSparseBlockSide;
inline constexpr std::int64_t kBandRows = 12;
// VNNI wants one operand unsigned, so this is added to the input's int8 codes.
inline constexpr std::int32_t kInputOffset = 128;

constexpr std::int64_t pieces(std::int64_t size, std::int64_t piece) { return (size + piece - 1) / piece; }

struct ChunkLayout {
  constexpr ChunkLayout(StripCode code, StripPattern pattern)
      : code_bytes(code == StripCode::fp32                              ? 4
                   : code == StripCode::bf16 || code == StripCode::fp16 ? 2
                                                                        : 1),
        word_codes(code == StripCode::int8                              ? 4
                   : code == StripCode::e4m3 || code == StripCode::bf16 ? 2
                                                                        : 1),
        steps(pattern == StripPattern::two_of_four ? 8 : 16),
        position_bytes(pattern == StripPattern::two_of_four ? 2 * word_codes : 0) {}

  [[nodiscard]] constexpr std::int64_t inputs() const { return 16 * word_codes; }
  [[nodiscard]] constexpr std::int64_t word_bytes() const { return word_codes * code_bytes; }  // As stored.
  [[nodiscard]] constexpr std::int64_t step_bytes() const { return kStripOutputs * word_bytes(); }
  [[nodiscard]] constexpr std::int64_t bytes() const {
    return steps * step_bytes() + kStripOutputs * position_bytes;
  }
  // A code's position among its 4 inputs takes 2 bits, in the same part of a word as its code. A word of
  // positions thus serves several steps, the first in the lowest bits.
  [[nodiscard]] constexpr std::int64_t position_word_bytes() const { return word_codes == 1 ? 2 : 4; }
  [[nodiscard]] constexpr std::int64_t position_word_steps() const { return word_codes == 4 ? 4 : 8; }

  std::int64_t code_bytes;
  std::int64_t word_codes;
  std::int64_t steps;
  std::int64_t position_bytes;  // Of one output.
};

// The weights of kGroupOutputs outputs.
struct StripGroup {
  std::int64_t offset = 0;  // Of its first strip, among the codes.
  std::int64_t strip_bytes = 0;
  const std::int32_t* block_columns = nullptr;
  std::int64_t blocks = 0;
};

struct StripWeights {
  StripWeights(const DenseWeights& weights, const StripFormat& wanted);

  [[nodiscard]] ChunkLayout chunk() const { return {format.code, format.pattern}; }
  [[nodiscard]] std::int64_t row_bytes() const { return pieces(inputs, chunk().inputs()) * kChunkBytes; }

  // Without block sparsity a group has one block, as long as a row.
  [[nodiscard]] std::int64_t block_inputs() const {
    return format.pattern == StripPattern::blocks ? kSparseBlockSide : inputs;
  }
  // The last block of a row may lack some of these chunks. They are stored, as zeros, but not read.
  [[nodiscard]] std::int64_t block_chunks() const { return pieces(block_inputs(), chunk().inputs()); }
  [[nodiscard]] StripGroup group(std::int64_t index) const;

  StripFormat format;
  DType dtype;
  std::int64_t outputs;
  std::int64_t inputs;
  Buffer codes;
  Buffer scales;         // float: one for each output, one for all, or none.
  Buffer code_sums;      // int32, for int8: of each output's codes, to take kInputOffset out again.
  Buffer group_starts;   // int32, for blocks: each group's first element of `block_columns`, and the end.
  Buffer block_columns;  // int32
};

// Consecutive rows of x, in the form that the kernels read.
struct BandRows {
  std::int64_t count = 0;
  std::byte* bands = nullptr;
  float* scales = nullptr;
};

}  // namespace pawl::kernels
