// Callgrind's profiles. Each part is a case.
#include <algorithm>

#include "core/text/text.h"
#include "overhead/profile.h"
#include "runner/formats/case_list.h"
#include "runner/formats/readers/readers.h"

namespace pawl::runner {
namespace {

constexpr std::string_view kFirstLine = "# callgrind format";
constexpr std::string_view kRequest = "Client Request: ";

struct Part {
  std::size_t first_line = 0;
  std::size_t last_line = 0;
  std::string text;
  TextMap header;  // The header includes `totals`, and has a key for each "desc: KEY: text".
  bool has_costs = false;

  [[nodiscard]] bool is_closed() const { return has_costs && header.contains("totals"); }
};

std::string key_of(std::string_view line) {
  const std::string key(line.substr(0, line.find(':')));
  const bool is_known = contains({"version", "creator", "pid", "cmd", "part", "thread", "desc", "positions",
                                  "events", "summary", "totals"},
                                 key);
  return is_known && key != line ? key : "";
}

bool is_profile(const std::vector<TextLine>& lines) {
  const auto any_starts = [&](std::string_view start) {
    return std::ranges::any_of(lines, [&](const TextLine& line) { return line.text.starts_with(start); });
  };
  return any_starts(kFirstLine) || (any_starts("events:") && (any_starts("fn=") || any_starts("totals:")));
}

// Lines outside the parts belong to a log, and are passed over.
std::vector<Part> parts_in(const std::vector<TextLine>& lines) {
  std::vector<Part> parts;
  for (const TextLine& line : lines) {
    const std::string key = line.text == kFirstLine ? "version" : key_of(line.text.substr(0, 12));
    const bool follows_whole_part = !parts.empty() && parts.back().header.contains("events") &&
                                    (key == "part" || key == "version" || parts.back().is_closed());
    if (!key.empty() && (parts.empty() || follows_whole_part)) parts.push_back({line.number, line.number});
    if (parts.empty() || parts.back().is_closed()) continue;
    Part& part = parts.back();
    if (key.empty() && !part.header.contains("events")) continue;
    part.text.append(line.number - part.last_line, '\n').append(line.text);
    part.last_line = line.number;
    const std::string value = trim(line.text.substr(std::min(key.size() + 1, line.text.size())));
    if (key == "desc") {
      part.header["desc " + value.substr(0, value.find(':'))] = trim(value.substr(value.find(':') + 1));
    } else if (!key.empty()) {
      part.header[key] = value;
    }
    part.has_costs = part.has_costs || line.text.starts_with("fn=") || (key == "totals" && value == "0");
  }
  std::erase_if(parts, [](const Part& part) {
    return !part.header.contains("events") && !part.header.contains("part") &&
           !part.header.contains("creator");
  });
  return parts;
}

Metric instructions_of(const Part& part, const ResultText& source) {
  const fs::path root = fs::current_path();
  try {
    return overhead::read_instructions(part.text, source.name(), root);
  } catch (const InputError&) {
    // The part is read again at its place in the file, so that the error names the right line.
    return overhead::read_instructions(std::string(part.first_line - 1, '\n') + part.text, source.name(),
                                       root);
  }
}

// Columns that the totals leave out are zero.
void add_other_events(Part& part, CaseResult& result) {
  const std::string key = part.header.contains("totals") ? "totals" : "summary";
  if (!part.header.contains(key)) return;
  const std::vector<std::string_view> events = split_words(part.header["events"]);
  const std::vector<std::string_view> totals = split_words(part.header[key]);
  for (std::size_t column = 0; column < events.size(); ++column) {
    if (events[column] == "Ir") continue;
    const double total = column < totals.size() ? parse_number(totals[column]).value_or(kNoNumber) : 0;
    result.metrics.emplace(events[column], Metric{.unit = "count", .value = total, .better = Better::lower});
  }
}

}  // namespace

std::vector<Run> read_callgrind(ResultText& source) {
  const std::vector<TextLine> lines = source.lines();
  if (!is_profile(lines)) return {};
  Run run;
  CaseList cases(source);
  std::string command = "callgrind";
  for (Part& part : parts_in(lines)) {
    if (!part.header["cmd"].empty()) command = part.header["cmd"];
    const std::string& creator = part.header["creator"];
    if (creator.starts_with("callgrind-")) run.toolchain["valgrind"] = creator.substr(creator.find('-') + 1);
    // The format does without totals, but callgrind always ends a part with them.
    if (!part.header.contains("totals") && (!run.toolchain.empty() || !part.header.contains("events")))
      source.fail_as_cut(part.last_line, "the profile's 'totals:' line");
    Metric instructions = instructions_of(part, source);
    const std::string trigger = part.header["desc Trigger"];
    const bool is_labelled = trigger.starts_with(kRequest);
    // After the last dump, the program's end is a part of its own, even with nothing in it.
    if (instructions.value == 0 && !is_labelled) continue;
    CaseResult& result =
        cases.add({is_labelled ? trigger.substr(kRequest.size()) : command},
                  {{"trigger", trigger}, {"thread", part.header["thread"]}, {"cmd", command}});
    result.metrics["instructions"] = std::move(instructions);
    add_other_events(part, result);
  }
  return {cases.finish(std::move(run))};
}

}  // namespace pawl::runner
