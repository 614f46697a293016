// A verdict as GitHub's Markdown.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "regress/judge/verdict.h"

namespace pawl::report {

// The hidden first line by which pawl finds its comment again.
inline constexpr std::string_view kCommentMarker = "<!-- pawl:verdict -->";
// GitHub refuses more than 65,536 characters.
inline constexpr std::size_t kCommentBytes = 65'000;

// The marker, verdict_markdown and a hidden last line with the head commit, in at most kCommentBytes.
[[nodiscard]] std::string comment_body(const judge::Verdict& verdict);
// The commit of that last line; empty if there is none.
[[nodiscard]] std::string commit_of_comment(const std::string& body);

// One line of verdict, the rows that need attention and what explains them, then the rest folded.
// What does not fit in `max_bytes`, which is at least 20,000, is counted.
[[nodiscard]] std::string verdict_markdown(const judge::Verdict& verdict, std::size_t max_bytes);

}  // namespace pawl::report
