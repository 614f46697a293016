// Builds the head afresh, as the base is built, when the build in the user's checkout cannot be trusted.
#pragma once

#include <optional>

#include "flows/compare/side.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

struct Head {
  BuiltSide checkout;
  std::optional<BuiltSide> copy;      // A fresh build in a worktree, with the uncommitted changes.
  std::optional<judge::Doubt> doubt;  // Why no fresh build can stand in for the checkout.

  [[nodiscard]] BuiltSide& side() { return copy ? *copy : checkout; }
  // Returns the run to store and export.
  [[nodiscard]] const Run& run() const { return copy && !doubt ? copy->run() : checkout.run(); }
};

// Fills `head.copy` if the checkout may differ from a fresh build. A case that fails only in the copy is
// marked as skipped there. `files` must have been listed before the checkout's build.
void build_afresh_if_unlike(const Project& project, Head& head, const CheckoutFiles& files,
                            const MeasureOptions& options, const std::string& base);

[[nodiscard]] judge::Doubt doubt_of_moving_checkout();

}  // namespace pawl::flows
