// Packs weights as layout.h describes.
#include "kernels/quant/dynamic/layout.h"

#include <fmt/core.h>

#include <cstring>
#include <numeric>
#include <vector>

#include "kernels/quant/codes.h"

namespace pawl::kernels {
namespace {

// No sum of this many products of two int8 overflows 32 bits.
constexpr std::int64_t kMostInt8Inputs = (1 << 17) - 1;

// Zeros follow the weights, to the end of the last chunk or block.
void read_row(const DenseWeights& weights, std::int64_t output, std::vector<float>& row) {
  row.resize(pieces(weights.inputs, kSparseBlockSide) * kSparseBlockSide);
  const auto* const data = static_cast<const std::byte*>(weights.data);
  to_float(weights.dtype, data + output * weights.inputs * size_of(weights.dtype), row.data(),
           weights.inputs);
}

Buffer buffer_of(const std::vector<std::int32_t>& values) {
  Buffer buffer(values.size() * sizeof(std::int32_t));
  std::ranges::copy(values, buffer.as<std::int32_t>());
  return buffer;
}

void find_blocks(const DenseWeights& weights, StripWeights& packed) {
  std::vector<std::int32_t> starts{0};
  std::vector<std::int32_t> columns;
  std::vector<float> row;
  for (std::int64_t first = 0; first < weights.outputs; first += kGroupOutputs) {
    std::vector<bool> used(pieces(weights.inputs, kSparseBlockSide));
    for (std::int64_t output = first; output < std::min(first + kGroupOutputs, weights.outputs); ++output) {
      read_row(weights, output, row);
      for (std::size_t i = 0; i < used.size(); ++i) {
        used[i] = used[i] || largest_magnitude({&row[i * kSparseBlockSide], kSparseBlockSide}) != 0;
      }
    }
    for (std::size_t i = 0; i < used.size(); ++i) {
      if (used[i]) columns.push_back(static_cast<std::int32_t>(i));
    }
    starts.push_back(static_cast<std::int32_t>(columns.size()));
  }
  packed.group_starts = buffer_of(starts);
  packed.block_columns = buffer_of(columns);
}

Buffer find_scales(const DenseWeights& weights, const StripFormat& format) {
  std::vector<float> largest(weights.outputs);
  std::vector<float> row;
#pragma omp parallel for schedule(static) firstprivate(row)
  for (std::int64_t output = 0; output < weights.outputs; ++output) {
    read_row(weights, output, row);
    largest[output] = largest_magnitude(row);
  }
  if (format.per_tensor) largest.assign(1, largest_magnitude(largest));
  Buffer scales(largest.size() * sizeof(float));
  std::ranges::transform(largest, scales.as<float>(), [&](float amax) {
    return format.code == StripCode::int8 ? int8_weight_scale(amax) : float8_scale(Float8::e4m3, amax);
  });
  return scales;
}

// Moves the two weights that each four keep to the front of `row`. False if some four have more.
bool compress(std::vector<float>& row, std::vector<std::uint8_t>& positions) {
  positions.resize(row.size() / 2);
  bool fits = true;
  for (std::size_t first = 0; first < row.size(); first += 4) {
    float kept[4];
    std::uint8_t places[4];
    int count = 0;
    for (std::uint8_t i = 0; i < 4; ++i) {
      kept[count] = row[first + i];
      places[count] = i;
      count += row[first + i] != 0 ? 1 : 0;
    }
    fits &= count <= 2;
    for (int i = 0; i < 2; ++i) {
      row[first / 2 + i] = i < count ? kept[i] : 0;
      positions[first / 2 + i] = i < count ? places[i] : 0;
    }
  }
  row.resize(positions.size());
  return fits;
}

void encode(StripWeights& packed, std::int64_t output, const std::vector<float>& row,
            std::vector<std::uint8_t>& codes) {
  codes.resize(row.size() * packed.chunk().code_bytes);
  if (packed.scales.size() == 0) return from_float(packed.dtype, row.data(), codes.data(), row.size());
  const float scale = packed.scales.as<float>()[packed.format.per_tensor ? 0 : output];
  if (packed.format.code == StripCode::e4m3) {
    std::ranges::transform(row, codes.begin(),
                           [=](float weight) { return float8_code(Float8::e4m3, weight, scale); });
    return;
  }
  std::ranges::transform(row, codes.begin(), [=](float weight) { return int8_weight_code(weight, scale); });
  const auto* const first = reinterpret_cast<const std::int8_t*>(codes.data());
  packed.code_sums.as<std::int32_t>()[output] = std::accumulate(first, first + codes.size(), 0);
}

void store_positions(const ChunkLayout& chunk, const std::uint8_t* positions, std::byte* to) {
  for (std::int64_t first = 0; first < chunk.steps; first += chunk.position_word_steps()) {
    std::uint32_t word = 0;
    for (std::int64_t step = 0; step < chunk.position_word_steps(); ++step) {
      for (std::int64_t part = 0; part < 32; part += 32 / chunk.word_codes) {
        word |= std::uint32_t{*positions++} << (part + 2 * step);
      }
    }
    std::memcpy(to, &word, chunk.position_word_bytes());
    to += kStripOutputs * chunk.position_word_bytes();
  }
}

void store_row(StripWeights& packed, std::int64_t output, const std::vector<std::uint8_t>& codes,
               const std::vector<std::uint8_t>& positions) {
  const ChunkLayout chunk = packed.chunk();
  const StripGroup group = packed.group(output / kGroupOutputs);
  const std::int64_t lane = output % kStripOutputs;
  std::byte* to =
      packed.codes.data() + group.offset + output % kGroupOutputs / kStripOutputs * group.strip_bytes;
  for (std::int64_t block = 0; block < group.blocks; ++block) {
    for (std::int64_t i = 0; i < packed.block_chunks(); ++i, to += chunk.bytes()) {
      const std::int64_t word = (group.block_columns[block] * packed.block_chunks() + i) * chunk.steps;
      for (std::int64_t step = 0; step < chunk.steps; ++step) {
        std::memcpy(to + step * chunk.step_bytes() + lane * chunk.word_bytes(),
                    &codes[(word + step) * chunk.word_bytes()], chunk.word_bytes());
      }
      if (positions.empty()) continue;
      store_positions(chunk, &positions[word * chunk.word_codes],
                      to + chunk.steps * chunk.step_bytes() + lane * chunk.position_word_bytes());
    }
  }
}

}  // namespace

StripGroup StripWeights::group(std::int64_t index) const {
  static constexpr std::int32_t kOnlyColumn = 0;
  const std::int64_t block_bytes = block_chunks() * chunk().bytes();
  const std::int64_t group_bytes = block_bytes * (kGroupOutputs / kStripOutputs);
  if (format.pattern != StripPattern::blocks) return {index * group_bytes, block_bytes, &kOnlyColumn, 1};
  const std::int32_t* const start = group_starts.as<std::int32_t>() + index;
  const std::int64_t blocks = start[1] - start[0];
  return {*start * group_bytes, blocks * block_bytes, block_columns.as<std::int32_t>() + *start, blocks};
}

StripWeights::StripWeights(const DenseWeights& weights, const StripFormat& wanted)
    : format(wanted), dtype(weights.dtype), outputs(weights.outputs), inputs(weights.inputs) {
  if (format.code == StripCode::int8 && inputs > kMostInt8Inputs) {
    throw UnsupportedRecipe(fmt::format(
        "K = {} could overflow int8dq's 32-bit sums; use at most {}, or int8wo", inputs, kMostInt8Inputs));
  }
  if (outputs == 0) return;
  if (format.pattern == StripPattern::blocks) find_blocks(weights, *this);
  if (chunk().code_bytes == 1) scales = find_scales(weights, format);
  if (format.code == StripCode::int8) code_sums = Buffer(outputs * sizeof(std::int32_t));
  const StripGroup last = group((outputs - 1) / kGroupOutputs);
  codes = Buffer(last.offset + pieces((outputs - 1) % kGroupOutputs + 1, kStripOutputs) * last.strip_bytes);
  std::fill_n(codes.data(), codes.size(), std::byte{0});

  bool fits = true;
  std::vector<float> row;
  std::vector<std::uint8_t> row_codes;
  std::vector<std::uint8_t> positions;
#pragma omp parallel for schedule(static) firstprivate(row, row_codes, positions) reduction(&& : fits)
  for (std::int64_t output = 0; output < outputs; ++output) {
    row.clear();
    read_row(weights, output, row);
    if (format.pattern == StripPattern::two_of_four) fits = compress(row, positions) && fits;
    encode(*this, output, row, row_codes);
    store_row(*this, output, row_codes, positions);
  }
  if (!fits) {
    throw UnsupportedRecipe("2:4 sparsity needs two zeros in every four weights of a row; prune them first");
  }
}

}  // namespace pawl::kernels
