// Mutations that know of words and lines, to add to libFuzzer's own.
#pragma once

#include <random>
#include <string>

namespace pawl::fuzz {

// Changes a whole word or line of a text that is not empty. Most changes of single bytes only break the
// syntax, and never reach the code that reads the values.
[[nodiscard]] std::string mutated(std::string text, std::minstd_rand& random);

}  // namespace pawl::fuzz
