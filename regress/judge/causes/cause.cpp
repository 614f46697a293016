#include "regress/judge/causes/cause.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "core/text/text.h"
#include "regress/judge/causes/names.h"

namespace pawl::judge {
namespace {

// An edited function is the cause only if this share of the change flows through it.
constexpr double kLeastFlow = 0.3;
// Functions whose flows are this near to the largest may lie on one path, so their flows cannot tell them
// apart.
constexpr double kNearlyAll = 0.7;
// An edited line that costs this many times as much as before does other work, and does not just pass a cost
// on.
constexpr double kFarMore = 5;
constexpr double kLeastShareOfCallee = 0.15;
constexpr std::size_t kMostCallees = 3;

struct Flow {
  double base = 0;
  double head = 0;
};

// Whether the symbol of a frame that has no line is the function's. `function` is its name in the source.
bool is_symbol_of(const Frame& frame, const std::string& function, const SourceRange& range) {
  const std::string symbol = scoped_name(frame.name);
  return (symbol == function || symbol.ends_with("::" + function)) && !range.file.ends_with(".py") &&
         !any_glob_matches({"std::*", "benchmark::*", "pawl::*"}, symbol) &&
         !any_glob_matches({"libc.so*", "libm.so*"}, frame.file);
}

// Whether the frame is inside the function, which stands at `range` on the frame's side. The two names are
// bare.
bool is_in(const Frame& frame, const std::string& frame_name, const std::string& name,
           const EditedFunction& edit, const SourceRange& range) {
  // This test is quick, and settles nearly every pair.
  if (!frame.name.starts_with("__pyx_") &&
      (frame.line == 0 ? frame_name != name : frame.line < range.first || frame.line > range.last))
    return false;
  const std::filesystem::path file = frame.file;
  const std::filesystem::path source = range.file;
  if (range.file.empty()) return false;
  // Cython's C functions end in the function's own name, after a length or an underscore.
  if (frame.name.starts_with("__pyx_") && source.extension().string().starts_with(".p")) {
    const std::size_t start = frame.name.size() - std::min(name.size(), frame.name.size());
    return frame.name.ends_with(name) && frame.name.find(source.stem()) != npos &&
           std::string_view("_0123456789").find(frame.name[start - 1]) != npos;
  }
  if (frame.line == 0) return is_symbol_of(frame, edit.name, range);
  // An installed copy of a file has other folders before its name.
  return file.filename() == source.filename() &&
         (frame_name == name || file.parent_path().filename() == source.parent_path().filename());
}

class FlowSums {
 public:
  FlowSums(const std::vector<EditedFunction>& edits, TextMap names)
      : through(edits.size()),
        through_edits(edits.size()),
        callees(edits.size()),
        edits_(edits),
        names_(std::move(names)) {}

  void add(const ProfiledSide& side, double Flow::*cost_of, SourceRange EditedFunction::*range_of) {
    const std::vector<Frame>& frames = side.stacks.frames();
    const std::vector<std::vector<std::size_t>> edits_at = edits_of_frames(frames, range_of);
    for (const auto& [stack, part] : side.stacks.costs()) {
      if (stack.empty()) continue;
      const double cost = side.total * part / side.stacks.total();
      // A function that is on the stack twice counts once, where it is innermost.
      std::map<std::size_t, std::size_t> depths;
      std::set<std::size_t> at_edited_lines;
      for (std::size_t depth = 0; depth < stack.size(); ++depth) {
        for (const std::size_t edit : edits_at[stack[depth]]) {
          depths[edit] = depth;
          if ((edits_[edit].*range_of).edited_lines.contains(frames[stack[depth]].line))
            at_edited_lines.insert(edit);
        }
      }
      for (const auto& [edit, depth] : depths) {
        through[edit].*cost_of += cost;
        if (depth + 1 < stack.size())
          callees[edit][names_.at(frames[stack[depth + 1]].name)].*cost_of += cost;
      }
      for (const std::size_t edit : at_edited_lines) through_edits[edit].*cost_of += cost;
      const Frame& leaf = frames[stack.back()];
      own[names_.at(leaf.name)].*cost_of += cost;
      places[names_.at(leaf.name)] = leaf;
    }
  }

  // The first three lists have an item for each edited function.
  std::vector<Flow> through;
  std::vector<Flow> through_edits;  // This part of the flow passes the function's edited lines.
  std::vector<std::map<std::string, Flow>> callees;
  std::map<std::string, Flow> own;
  std::map<std::string, Frame> places;

 private:
  [[nodiscard]] std::vector<std::vector<std::size_t>> edits_of_frames(
      const std::vector<Frame>& frames, SourceRange EditedFunction::*range_of) const {
    std::vector<std::string> names;
    names.reserve(edits_.size());
    for (const EditedFunction& edit : edits_) names.push_back(bare_name(edit.name));
    const std::map<std::string, std::size_t> sole_edits = sole_edits_by_module(range_of);
    std::vector<std::vector<std::size_t>> found;
    for (const Frame& frame : frames) {
      const std::string frame_name = bare_name(frame.name);
      std::vector<std::size_t>& holding = found.emplace_back();
      const std::string module = frame.file.substr(0, frame.file.find('.'));
      if (frame.name == nameless_code_in(frame.file) && sole_edits.contains(module))
        holding.push_back(sole_edits.at(module));
      for (std::size_t edit = 0; edit < edits_.size(); ++edit) {
        if (is_in(frame, frame_name, names[edit], edits_[edit], edits_[edit].*range_of))
          holding.push_back(edit);
      }
    }
    return found;
  }

  // A stripped extension names no function. It is named after its source, though, so the only edit of that
  // file stands for it.
  [[nodiscard]] std::map<std::string, std::size_t> sole_edits_by_module(
      SourceRange EditedFunction::*range_of) const {
    std::multimap<std::string, std::size_t> all;
    for (std::size_t edit = 0; edit < edits_.size(); ++edit)
      all.emplace(std::filesystem::path((edits_[edit].*range_of).file).stem(), edit);
    std::map<std::string, std::size_t> sole;
    std::ranges::copy_if(all, std::inserter(sole, sole.end()),
                         [&](const auto& entry) { return all.count(entry.first) == 1; });
    return sole;
  }

  const std::vector<EditedFunction>& edits_;
  TextMap names_;
};

// Returns the edit that caused the change. `share_of` gives a flow's share of that change.
template <typename ShareOf>
std::optional<std::size_t> choose_edit(const std::vector<EditedFunction>& edits, const FlowSums& sums,
                                       double least, ShareOf share_of) {
  // A function that has only taken work over from another has a flow above the whole change.
  const auto flow_of = [&](std::size_t edit) { return std::min(1.0, share_of(sums.through[edit])); };
  // A new function costs something only because an old one was edited to call it.
  for (const bool wants_old : {true, false}) {
    std::vector<std::size_t> carrying;
    for (std::size_t edit = 0; edit < edits.size(); ++edit) {
      if (edits[edit].base.file.empty() != wants_old && flow_of(edit) >= least) carrying.push_back(edit);
    }
    if (carrying.empty()) continue;
    const double most = flow_of(std::ranges::max(carrying, {}, flow_of));
    std::erase_if(carrying, [&](std::size_t edit) { return flow_of(edit) < kNearlyAll * most; });
    // A function whose edited lines add a cost of their own comes first. Otherwise the innermost old function
    // is taken, as its callers only pass its cost on, or the outermost new one.
    return std::ranges::min(carrying, {}, [&](std::size_t edit) {
      const Flow& flow = sums.through[edit];
      const Flow& edited = sums.through_edits[edit];
      const bool adds_cost = share_of(edited) >= least && kFarMore * std::min(edited.base, edited.head) <
                                                              std::max(edited.base, edited.head);
      return std::tuple(!adds_cost, flow.base == 0 || flow.head == 0,
                        (wants_old ? 1 : -1) * (flow.base + flow.head));
    });
  }
  return std::nullopt;
}

}  // namespace

std::optional<Cause> find_cause(const ProfiledSide& base, const ProfiledSide& head,
                                const std::vector<EditedFunction>& edits, std::size_t cases) {
  FlowSums sums(edits, short_names(base.stacks, head.stacks));
  sums.add(base, &Flow::base, &EditedFunction::base);
  sums.add(head, &Flow::head, &EditedFunction::head);
  if (sums.own.empty() || base.total == head.total) return std::nullopt;
  const auto share_of = [&](const Flow& flow) { return (flow.head - flow.base) / (head.total - base.total); };
  const std::optional<std::size_t> edit =
      choose_edit(edits, sums, kLeastFlow / static_cast<double>(cases), share_of);
  if (!edit) {
    const auto most =
        std::ranges::max_element(sums.own, {}, [&](const auto& entry) { return share_of(entry.second); });
    const Frame& place = sums.places.at(most->first);
    return Cause{most->first, place.file, place.line};
  }
  Cause cause{edits[*edit].name, edits[*edit].head.file, edits[*edit].line, true};
  for (const auto& [callee, flow] : sums.callees[*edit]) {
    const double share = std::min(1.0, share_of(flow) / share_of(sums.through[*edit]));
    if (share >= kLeastShareOfCallee) cause.callees.emplace_back(callee, share);
  }
  std::ranges::stable_sort(cause.callees, std::greater<>(), &std::pair<std::string, double>::second);
  cause.callees.resize(std::min(cause.callees.size(), kMostCallees));
  return cause;
}

std::string family_of(const CaseId& id) {
  // A part with a figure, or with a name and a value, is an argument. Any other names a fixture's case or a
  // file.
  std::vector<std::string> parts = split(id.name, '/');
  const auto is_argument = [](const std::string& part) {
    return parse_number(part.substr(part.find_last_of(":=") + 1)).has_value();
  };
  parts.erase(std::find_if(parts.begin() + 1, parts.end(), is_argument), parts.end());
  return join(parts, "/");
}

}  // namespace pawl::judge
