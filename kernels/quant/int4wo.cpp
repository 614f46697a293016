// int4wo-<group>: asymmetric 4-bit weights, with a bf16 scale and zero point for each group of inputs.
#include <bit>
#include <string>

#include "kernels/cpu/targets.h"
#include "kernels/quant/recipe_name.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/quant/int4wo.cpp"
#include <hwy/foreach_target.h>

#include "kernels/quant/tiles-inl.h"

HWY_BEFORE_NAMESPACE();
namespace pawl::kernels::HWY_NAMESPACE {

// A tile is a run of lines, each with a 32-bit word for every output. A group is one line of scales (upper
// halves) and zero points, and then a line of codes for every 8 inputs, the first in the lowest bits.
struct Int4Format {
  static constexpr std::int64_t kMostRows = 4;  // The words and their mask need registers too.
  static constexpr bool kDecodesToBf16 = false;
  static constexpr std::int64_t kWordInputs = 8;

  static std::int64_t code_lines(std::int64_t inputs) {
    return Slice::count_for(inputs) * Slice::kInputs / kWordInputs;
  }

  // Codes are not centred on zero, so a long sum of them would lose precision. A longer group is several
  // runs.
  static std::int64_t run_inputs(std::int64_t group) { return std::min<std::int64_t>(group, 64); }

  // A prepared row of x ends with the sum of each run.
  static Tiles layout(const DenseWeights& weights, std::int64_t group) {
    const std::size_t groups = (weights.inputs + group - 1) / group;
    const std::size_t runs = (weights.inputs + run_inputs(group) - 1) / run_inputs(group);
    const std::size_t lines = code_lines(weights.inputs);
    return {.outputs = weights.outputs,
            .inputs = weights.inputs,
            .group = group,
            .tile_bytes = (groups + lines) * kTileOutputs * sizeof(std::uint32_t),
            .x_floats = lines * kWordInputs + runs};
  }

  static void encode(const Tiles& tiles, std::span<const float> weights, std::byte* tile, std::int64_t lane) {
    std::uint32_t* to = reinterpret_cast<std::uint32_t*>(tile) + lane;
    for (std::int64_t first = 0; first < tiles.inputs; first += tiles.group) {
      const auto values = weights.subspan(first, std::min(tiles.group, tiles.inputs - first));
      const Int4Group group = int4_group(values);
      *to = std::uint32_t{group.scale.bits} << 16 | group.zero.bits;
      to += kTileOutputs;
      for (std::size_t i = 0; i < values.size(); ++i) {
        to[i / kWordInputs * kTileOutputs] |= std::uint32_t{int4_code(values[i], group)}
                                              << i % kWordInputs * 4;
      }
      to += code_lines(std::ssize(values)) * kTileOutputs;
    }
  }

  // Masking a code where it lies saves a shift, and leaves it multiplied by a power of 16. x is divided by
  // that instead, by kUndo. The last code is shifted, because it holds the word's sign.
  static HWY_INLINE Floats code_in_place(Words words, std::size_t place) {
    const Words code = place == kWordInputs - 1 ? hn::ShiftRight<28>(words) : words & word(0xFU << 4 * place);
    return hn::ConvertTo(kFloats, hn::BitCast(kSignedWords, code));
  }
  static constexpr float kUndo[] = {1, 0x1p-4F, 0x1p-8F, 0x1p-12F, 0x1p-16F, 0x1p-20F, 0x1p-24F, 1};

  static void prepare(const Tiles& tiles, float* x) {
    const std::int64_t padded = code_lines(tiles.inputs) * kWordInputs;
    float* run_sum = x + padded;
    const std::int64_t run = run_inputs(tiles.group);
    constexpr hn::CappedTag<float, kWordInputs> kPart;
    for (std::int64_t first = 0; first < padded; first += run) {
      auto sum = hn::Zero(kPart);
      for (std::int64_t i = first; i < std::min(padded, first + run); i += hn::MaxLanes(kPart)) {
        const auto values = hn::LoadU(kPart, x + i);
        sum += values;
        hn::StoreU(values * hn::LoadU(kPart, kUndo + i % kWordInputs), kPart, x + i);
      }
      *run_sum++ = hn::GetLane(hn::SumOfLanes(kPart, sum));
    }
  }

  static HWY_INLINE const std::uint32_t* line_of(Column column, std::int64_t line) {
    return reinterpret_cast<const std::uint32_t*>(column.tile) + column.lane + line * kTileOutputs;
  }

  // A weight is code · scale + lowest.
  struct Parameters {
    Floats scale;
    Floats lowest;
  };
  static HWY_INLINE Parameters parameters(const std::uint32_t* line) {
    const Words words = hn::Load(kWords, line);
    const Floats scale = hn::BitCast(kFloats, words & word(0xFFFF0000));
    return {scale, hn::NegMulAdd(splat(8), scale, hn::BitCast(kFloats, hn::ShiftLeft<16>(words)))};
  }

  // A run adds scale · Σ code·x + lowest · Σ x, so a weight costs a mask, a conversion and one FMA.
  template <std::size_t kRows, std::size_t kWidth>
  static HWY_INLINE Sums<kRows, kWidth> multiply(const Tiles& tiles, const Columns<kWidth>& columns,
                                                 const float* x) {
    const std::int64_t padded = code_lines(tiles.inputs) * kWordInputs;
    const float* run_sum = x + padded;
    const std::int64_t run = run_inputs(tiles.group);
    Sums<kRows, kWidth> totals;
    for (std::int64_t input = 0, line = 0, header = 0, next_group = 0; input < padded; ++run_sum) {
      if (input == next_group) {
        header = line++;
        next_group += tiles.group;
      }
      Sums<kRows, kWidth> sums;
      for (const std::int64_t end = std::min(padded, input + run); input < end; input += kWordInputs) {
        Words words[kWidth];
        unrolled<kWidth>([&](std::size_t i) PAWL_INLINE {
          prefetch_ahead(line_of(columns[i], line));
          words[i] = hn::Load(kWords, line_of(columns[i], line));
        });
        ++line;
        unrolled<kWordInputs>([&](std::size_t place) PAWL_INLINE {
          sums.add([&](std::size_t row)
                       PAWL_INLINE { return hn::Set(kFloats, x[row * tiles.x_floats + input + place]); },
                   [&](std::size_t i) PAWL_INLINE { return code_in_place(words[i], place); });
        });
      }
      totals.each([&](Floats& total, std::size_t row, std::size_t i) PAWL_INLINE {
        if (row == 0) prefetch_ahead(line_of(columns[i], header));
        const Parameters group = parameters(line_of(columns[i], header));
        total += hn::MulAdd(group.scale, sums.of[row][i],
                            group.lowest * hn::Set(kFloats, run_sum[row * tiles.x_floats]));
      });
    }
    return totals;
  }

  static HWY_INLINE Floats scales(Column /*column*/) { return splat(1); }

  // A slice lies within one group, whose size is a power of two.
  static HWY_INLINE void decode(const Tiles& tiles, Column column, std::int64_t first_input, auto visit) {
    const std::int64_t index = first_input >> std::countr_zero<std::uint64_t>(tiles.group);
    const std::uint32_t* const header = line_of(column, index * (1 + tiles.group / kWordInputs));
    prefetch_ahead(header);
    const Parameters group = parameters(header);
    const auto weights = [&](Words words, std::size_t place) PAWL_INLINE {
      return hn::MulAdd(code_in_place(hn::ShiftRightSame(words, static_cast<int>(4 * place)), 0), group.scale,
                        group.lowest);
    };
    unrolled<Slice::kInputs / kWordInputs>([&](std::int64_t part) PAWL_INLINE {
      const std::uint32_t* const line = line_of(column, index + 1 + first_input / kWordInputs + part);
      prefetch_ahead(line);
      const Words words = hn::Load(kWords, line);
      unrolled<kWordInputs / 2>([&](std::int64_t pair) PAWL_INLINE {
        visit(part * kWordInputs / 2 + pair, weights(words, 2 * pair), weights(words, 2 * pair + 1));
      });
    });
  }
};

std::unique_ptr<PackedLinear> pack_int4wo(const DenseWeights& weights, std::int64_t group) {
  using Format = Int4Format;
  return pack_tiles(weights, Format::layout(weights, group),
                    {Format::encode, Format::prepare, multiply_block<Format>, multiply_pairs<Format>,
                     decode_slice<Format>});
}

}  // namespace pawl::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pawl::kernels {

HWY_EXPORT(pack_int4wo);

Recipe int4wo(const RecipeName& name) {
  const std::int64_t group =
      std::stoi(std::string(name.quantization.substr(name.quantization.find('-') + 1)));
  return {
      .pack = [=](const DenseWeights& weights) { return HWY_DYNAMIC_DISPATCH(pack_int4wo)(weights, group); }};
}

}  // namespace pawl::kernels
#endif
