// Turns plain sentences into safe Markdown.
#pragma once

#include <string>
#include <string_view>

namespace pawl::report {

// Turns a sentence that quotes users' text into one line of Markdown. Plain words, figures and commit hashes
// stay bare; anything that could be markup, a mention or a reference goes in a code span.
[[nodiscard]] std::string markdown_prose(std::string_view sentence);

}  // namespace pawl::report
