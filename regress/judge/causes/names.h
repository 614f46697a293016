// Reads the names of functions, as sources and profiles write them.
#pragma once

#include <string>
#include <string_view>

#include "core/results/run.h"
#include "core/results/stacks.h"

namespace pawl::judge {

// Returns the text without what stands in <> and [].
[[nodiscard]] std::string without_type_arguments(std::string_view text);
// Returns the name that ends at `end`, with its scopes.
[[nodiscard]] std::string name_before(const std::string& text, std::size_t end);

// Returns "std::vector::at" for "int& std::vector<int>::at(size_t)".
[[nodiscard]] std::string scoped_name(std::string_view function);
// Returns "at" for "std::vector<int>::at(size_t) const", and for "Table.at".
[[nodiscard]] std::string bare_name(std::string_view function);

// Gives each frame's name a short form, such as "std::vector::at", that stays the same whether or not a side
// has inlined the function.
[[nodiscard]] TextMap short_names(const Stacks& base, const Stacks& head);

}  // namespace pawl::judge
