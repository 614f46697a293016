// A head that is built as the base is, where the checkout's own build cannot be vouched for.
#pragma once

#include <optional>
#include <vector>

#include "flows/compare/side.h"
#include "regress/judge/verdict.h"

namespace pawl {

// Says why the checkout may hold something else than a fresh build of the head. It is empty if it does not.
// `files` are from before the checkout's build.
[[nodiscard]] std::string why_checkout_is_unlike(const Project& project, const BuiltSide& checkout,
                                                 const CheckoutFiles& files, const MeasureOptions& options);

[[nodiscard]] Doubt doubt_of_moving_checkout();

struct CleanHead {
  std::optional<BuiltSide> built;
  std::optional<Doubt> doubt;  // It says what works only in the checkout.
};

// Builds the head in a worktree, with its uncommitted changes. What failed in the checkout stays a failure,
// and what fails only in the worktree is skipped.
[[nodiscard]] CleanHead build_clean_head(const Project& project, const BuiltSide& checkout,
                                         const CheckoutFiles& files, const MeasureOptions& options,
                                         const std::string& base);

}  // namespace pawl
