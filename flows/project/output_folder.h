// Manages the folder where a job leaves its files.
#pragma once

#include <optional>

#include "flows/project/project.h"
#include "regress/judge/verdict.h"

namespace pawl::flows {

inline constexpr const char* kFlameGraphFile = "flame-graph.svg";

// Writes the flame graphs of the verdict's rows to `folder`. Returns false if the verdict has none.
bool write_flame_graph(const judge::Verdict& verdict, const fs::path& folder);

class OutputFolder {
 public:
  // Removes an earlier job's files, so that a job that fails early leaves none of them to be uploaded.
  OutputFolder(const Project& project, const std::optional<fs::path>& chosen);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path results() const { return path_ / "results.json"; }
  [[nodiscard]] fs::path profiles() const { return path_ / "profiles"; }
  // The records have a folder of their own, because PyTorch's upload action takes every JSON file beside
  // them.
  [[nodiscard]] fs::path hud() const { return path_ / "hud" / "benchmark-results.json"; }

  // Writes the verdict's file, its comment, its JUnit file and its flame graph.
  void write_verdict(const judge::Verdict& verdict) const;
  // Says where the folder is, and what it holds.
  void announce() const;

 private:
  [[nodiscard]] fs::path verdict_file() const { return path_ / "verdict.json"; }
  [[nodiscard]] fs::path comment() const { return path_ / "comment.md"; }
  [[nodiscard]] fs::path junit() const { return path_ / "junit.xml"; }

  fs::path path_;
};

}  // namespace pawl::flows
