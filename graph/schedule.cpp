#include "graph/schedule.h"

#include <algorithm>
#include <numeric>

namespace pawl::graph {
namespace {

using Chain = std::vector<ValueId>;

bool contains(const std::vector<ValueId>& ids, ValueId id) {
  return std::find(ids.begin(), ids.end(), id) != ids.end();
}

// A chain stays open, and grows, until an op that cannot join it reads one of its values. So an open
// chain depends only on finished steps, and any two open chains can be merged.
std::vector<Step> group(const std::vector<Value>& values, const std::vector<ValueId>& computed,
                        Fusion fusion) {
  std::vector<Step> steps;
  std::vector<Chain> open;
  for (const ValueId id : computed) {
    const Value& value = values[id];
    const bool fusible = fusion == Fusion::on && value.op->pointwise != nullptr;
    Chain chain{id};
    for (const ValueId input : value.inputs) {
      const auto source =
          std::find_if(open.begin(), open.end(), [&](const Chain& other) { return contains(other, input); });
      if (source == open.end()) continue;
      if (fusible && values[input].shape == value.shape) {
        chain.insert(chain.end(), source->begin(), source->end());
      } else {
        steps.push_back({std::move(*source)});
      }
      open.erase(source);
    }
    std::sort(chain.begin(), chain.end());
    if (fusible) {
      open.push_back(std::move(chain));
    } else if (value.op->view == nullptr) {
      steps.push_back({std::move(chain)});
    }
  }
  for (Chain& chain : open) steps.push_back({std::move(chain)});
  return steps;
}

// A lone op keeps its inputs as they are, repeats included; a chain reads each one once.
std::vector<ValueId> inputs_of(const Step& step, const std::vector<Value>& values) {
  if (step.ops.size() == 1) return values[step.ops.front()].inputs;
  std::vector<ValueId> inputs;
  for (const ValueId id : step.ops) {
    for (const ValueId input : values[id].inputs) {
      if (!contains(step.ops, input) && !contains(inputs, input)) inputs.push_back(input);
    }
  }
  return inputs;
}

}  // namespace

Schedule make_schedule(const Program& program, Fusion fusion) {
  const std::vector<Value>& values = program.values;
  std::vector<bool> given(values.size());
  for (const ValueId id : program.inputs) given[id] = true;
  const std::vector<bool> needed = needed_values(values, program.outputs, given);

  Schedule schedule{.base = std::vector<ValueId>(values.size()),
                    .returned = std::vector<bool>(values.size())};
  std::iota(schedule.base.begin(), schedule.base.end(), 0);
  for (ValueId id = 0; id < values.size(); ++id) {
    if (!needed[id] || given[id]) continue;
    schedule.computed.push_back(id);
    if (values[id].op->view != nullptr) schedule.base[id] = schedule.base[values[id].inputs.front()];
  }
  for (const ValueId id : program.outputs) schedule.returned[schedule.base[id]] = true;
  schedule.steps = group(values, schedule.computed, fusion);

  // The steps are visited in reverse, so the first one that reads a value is the last that needs it.
  std::vector<bool> read_later = schedule.returned;
  for (auto step = schedule.steps.rbegin(); step != schedule.steps.rend(); ++step) {
    for (const ValueId id : step->ops) {
      if (read_later[id]) step->outputs.push_back(id);
    }
    step->inputs = inputs_of(*step, values);
    for (const ValueId input : step->inputs) {
      const ValueId base = schedule.base[input];
      if (!read_later[base] && !given[base]) step->released.push_back(base);
      read_later[base] = true;
    }
  }
  return schedule;
}

}  // namespace pawl::graph
