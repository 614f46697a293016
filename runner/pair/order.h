// Defines what all kinds of round share: the two sides and their random order.
#pragma once

#include <array>
#include <random>

#include "core/text/clock.h"

namespace pawl::runner {

enum PairSide : std::size_t { kBase, kHead };

inline constexpr Seconds kShortestRound{0.04};

inline std::array<PairSide, 2> random_order(std::mt19937_64& random) {
  return random() % 2 == 0 ? std::array{kBase, kHead} : std::array{kHead, kBase};
}

}  // namespace pawl::runner
