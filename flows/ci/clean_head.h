// A head that is built as the base is, where the checkout's own build cannot be vouched for.
#pragma once

#include <optional>
#include <vector>

#include "flows/compare/side.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

struct Head {
  BuiltSide checkout;
  std::optional<BuiltSide> copy;      // It is a fresh build in a worktree, with the uncommitted changes.
  std::optional<judge::Doubt> doubt;  // It says what works only in the checkout.

  [[nodiscard]] BuiltSide& side() { return copy ? *copy : checkout; }
  // This run is the one to store and export.
  [[nodiscard]] const Run& run() const { return copy && !doubt ? copy->run() : checkout.run(); }
};

// Makes the copy if the checkout may hold something else than a fresh build. What fails only in the copy is
// skipped there. `files` are from before the checkout's build.
void build_afresh_if_unlike(const Project& project, Head& head, const CheckoutFiles& files,
                            const MeasureOptions& options, const std::string& base);

[[nodiscard]] judge::Doubt doubt_of_moving_checkout();

}  // namespace pawl::flows
