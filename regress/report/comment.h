// Renders a verdict as GitHub's Markdown.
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

// Returns the marker, verdict_markdown and a hidden last line with the head commit, in at most kCommentBytes.
[[nodiscard]] std::string comment_body(const judge::Verdict& verdict);
// Returns the commit in the hidden last line of a comment, or empty text if there is none.
[[nodiscard]] std::string commit_of_comment(const std::string& body);

// Returns the headline, the rows that need attention and what explains them, and then the other rows folded.
// What does not fit in `max_bytes`, which must be at least 20,000, is only counted.
[[nodiscard]] std::string verdict_markdown(const judge::Verdict& verdict, std::size_t max_bytes);

}  // namespace pawl::report
