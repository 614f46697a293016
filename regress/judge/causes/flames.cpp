// Merges the two sides' stacks into the boxes of one flame graph.
#include <algorithm>
#include <cmath>

#include "regress/judge/causes/cause.h"
#include "regress/judge/causes/names.h"

namespace pawl::judge {
namespace {

// A narrower box could not be seen.
constexpr double kLeastWidth = 0.004;
constexpr int kDeepestFlame = 40;
// The callers that every stack shares are mostly the harness's, so only this many of them are kept.
constexpr int kSharedCallers = 2;

struct FlameNode {
  double base = 0;
  double head = 0;
  std::map<std::string, FlameNode> callees;
};

void add_stacks(const ProfiledSide& side, const TextMap& names, double unit, double FlameNode::*cost_of,
                FlameNode& root) {
  for (const auto& [stack, part] : side.stacks.costs()) {
    const double cost = side.total * part / side.stacks.total() / unit;
    FlameNode* node = &root;
    root.*cost_of += cost;
    for (const std::uint32_t frame : stack) {
      node = &node->callees[names.at(side.stacks.frames()[frame].name)];
      node->*cost_of += cost;
    }
  }
}

bool is_wide(const FlameNode& node, const FlameNode& root) {
  return std::max(node.base, node.head) >= kLeastWidth * std::max(root.base, root.head);
}

void add_flames(const FlameNode& node, const FlameNode& root, int depth, std::vector<Flame>& flames) {
  const auto rounded = [](double share) { return std::round(share * 1e4) / 1e4; };
  for (const auto& [name, callee] : node.callees) {
    if (!is_wide(callee, root) || depth == kDeepestFlame) continue;
    flames.push_back({name, depth, rounded(callee.base), rounded(callee.head)});
    add_flames(callee, root, depth + 1, flames);
  }
}

}  // namespace

std::vector<Flame> flames_of(const ProfiledSide& base, const ProfiledSide& head) {
  FlameNode root;
  const double unit = base.total > 0 ? base.total : head.total;
  const TextMap names = short_names(base.stacks, head.stacks);
  add_stacks(base, names, unit, &FlameNode::base, root);
  add_stacks(head, names, unit, &FlameNode::head, root);
  std::vector<Flame> flames;
  add_flames(root, root, 0, flames);
  // A caller is shared as long as it is the only box of its level, and nearly as wide as the whole.
  int shared = 0;
  while (shared < std::ssize(flames) && std::ranges::count(flames, shared, &Flame::depth) == 1 &&
         flames[shared].head > 0.95 * root.head)
    ++shared;
  const int dropped = std::max(0, shared - kSharedCallers);
  flames.erase(flames.begin(), flames.begin() + dropped);
  for (Flame& flame : flames) flame.depth -= dropped;
  return flames;
}

}  // namespace pawl::judge
