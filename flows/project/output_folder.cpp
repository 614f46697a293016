#include "flows/project/output_folder.h"

#include <fmt/core.h>

#include <fstream>

#include "core/error.h"
#include "core/io/log.h"
#include "core/text/text.h"
#include "flows/github/runner_env.h"
#include "regress/report/comment.h"
#include "regress/report/flame_graph.h"
#include "regress/report/junit.h"
#include "regress/report/verdict_file.h"
#include "runner/measure/results.h"

namespace pawl::flows {

namespace {

// Removes a file that an earlier job wrote, which is known by `mark` near its start. Throws InputError for
// anyone else's file.
void remove_own(const fs::path& file, std::string_view mark) {
  constexpr std::size_t kStartBytes = 4096;
  if (!fs::is_regular_file(file)) return;
  std::string start(kStartBytes, '\0');
  start.resize(std::ifstream(file, std::ios::binary).read(start.data(), kStartBytes).gcount());
  if (start.find_first_not_of("[] \n") != npos && start.find(mark) == npos) {
    throw InputError(
        shown_path(file),
        "pawl did not write this file, and would replace it; move it, or give --out another folder");
  }
  fs::remove(file);
}

void remove_own_profiles(const fs::path& folder) {
  for (const std::string& name : sibling_files({}, folder)) {
    if (runner::is_profile_name(name)) fs::remove(folder / name);
  }
  std::error_code holds_other_files;
  fs::remove(folder, holds_other_files);
}

}  // namespace

bool write_flame_graph(const judge::Verdict& verdict, const fs::path& folder) {
  const std::string picture = report::flame_graphs(report::worst_first(verdict));
  if (!picture.empty()) write_file(folder / kFlameGraphFile, picture);
  return !picture.empty();
}

OutputFolder::OutputFolder(const Project& project, const std::optional<fs::path>& chosen)
    : path_(chosen ? fs::absolute(*chosen) : project.folder("out")) {
  make_ignored_folder(path_);
  remove_own(results(), "{\"pawl\": ");
  remove_own(verdict_file(), "{\"pawl\": ");
  remove_own(comment(), report::kCommentMarker);
  remove_own(junit(), report::kJUnitMarker);
  remove_own(path_ / kFlameGraphFile, "<title>Differential flame graph</title>");
  remove_own(hud(), "\"schema_version\":\"v3\"");
  for (const char* side : {"head", "base"}) remove_own_profiles(profiles() / side);
  set_step_outputs({{"output-folder", path_.string()}, {"hud-folder", hud().parent_path().string()}});
}

void OutputFolder::write_verdict(const judge::Verdict& verdict) const {
  write_file(verdict_file(), report::verdict_file_text(verdict));
  write_file(comment(), report::comment_body(verdict));
  write_file(junit(), report::junit_text(verdict));
  write_flame_graph(verdict, path_);
}

void OutputFolder::announce() const {
  std::vector<std::string> names;
  for (const fs::path& entry : {results(), verdict_file(), comment(), junit(), path_ / kFlameGraphFile, hud(),
                                profiles() / "head", profiles() / "base"}) {
    if (fs::exists(entry)) names.push_back(entry.lexically_relative(path_));
  }
  inform(fmt::format("output: {}/ ({})", shown_path(path_), join(names, ", ")));
}

}  // namespace pawl::flows
