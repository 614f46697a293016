#include "overhead/call_graph.h"

#include <algorithm>

#include "overhead/symbols.h"

namespace pawl::overhead {
namespace {

// A part that costs less than this share of the whole is counted to its function, with no line or callee.
constexpr double kLeastShareOfPart = 0.0002;
constexpr std::size_t kDeepestCall = 200;

struct GraphNode;

// The cost of one line of a function: its own, or that of its calls to one callee.
struct GraphPart {
  const std::pair<std::string, int>* place = nullptr;
  GraphNode* callee = nullptr;
  double cost = 0;
};

struct GraphNode {
  const ProfileFunction* function = nullptr;
  std::vector<GraphPart> parts;  // The costliest comes first.
  double cost = 0;
  double cost_to_callers = 0;
  bool is_on_stack = false;
};

class Unfolder {
 public:
  Unfolder(const fs::path& root, double total) : sources_(root), least_(kLeastShareOfPart * total) {}

  void unfold(GraphNode& node, double cost) {
    const double share = cost / node.cost;
    node.is_on_stack = true;
    for (const GraphPart& part : node.parts) {
      if (share * part.cost < least_) break;
      stack_.push_back(frame_of(node, *part.place));
      if (part.callee == nullptr || part.callee->is_on_stack || part.callee->cost == 0 ||
          stack_.size() == kDeepestCall) {
        stacks.add(stack_, share * part.cost);
      } else {
        unfold(*part.callee, share * part.cost);
      }
      stack_.pop_back();
      cost -= share * part.cost;
    }
    node.is_on_stack = false;
    if (cost < 1) return;
    stack_.push_back(frame_of(node, *node.parts.front().place));
    stacks.add(stack_, cost);
    stack_.pop_back();
  }

  Stacks stacks;

 private:
  std::uint32_t frame_of(const GraphNode& node, const std::pair<std::string, int>& place) {
    const auto [known, is_new] = frames_.try_emplace(&place);
    if (!is_new) return known->second;
    const auto& [name, file, object] = *node.function;
    const std::string source = sources_.name(place.first).name;
    return known->second = stacks.index_of({stable_function_name(name),
                                            source.empty() ? fs::path(object).filename().string() : source,
                                            place.second});
  }

  SourceNames sources_;
  double least_;
  Stacks::Stack stack_;
  std::map<const void*, std::uint32_t> frames_;
};

}  // namespace

Stacks stacks_of(const SelfCosts& self_costs, const CallCosts& calls, const fs::path& root) {
  std::map<ProfileFunction, GraphNode> nodes;
  const auto add_parts = [&](const ProfileFunction& function, const LineCosts& lines, GraphNode* callee) {
    GraphNode& node = nodes[function];
    node.function = &function;
    double sum = 0;
    for (const auto& [place, cost] : lines)
      sum += node.parts.emplace_back(GraphPart{&place, callee, static_cast<double>(cost)}).cost;
    node.cost += sum;
    return sum;
  };
  double total = 0;
  for (const auto& [function, lines] : self_costs) total += add_parts(function, lines, nullptr);
  for (const auto& [caller, callees] : calls) {
    for (const auto& [callee, lines] : callees) {
      // A recursive call's cost is already among the function's other parts.
      if (callee != caller) nodes[callee].cost_to_callers += add_parts(caller, lines, &nodes[callee]);
    }
  }
  for (auto& [function, node] : nodes) std::ranges::sort(node.parts, std::greater<>(), &GraphPart::cost);
  // A damaged profile's calls may cost far more than its lines, and would unfold into endless stacks.
  for (const auto& [function, node] : nodes) total = std::max(total, node.cost - node.cost_to_callers);
  Unfolder unfolder(root, total);
  for (auto& [function, node] : nodes) {
    if (const double uncalled = node.cost - node.cost_to_callers; uncalled > kLeastShareOfPart * total)
      unfolder.unfold(node, uncalled);
  }
  return std::move(unfolder.stacks);
}

}  // namespace pawl::overhead
