#include "regress/judge/causes/names.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "core/text/text.h"

namespace pawl::judge {
namespace {

bool is_name_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80;
}

std::string short_name(const std::string& function) {
  const std::string text = without_type_arguments(function);
  const bool is_of_cpp =
      text.find("::") != npos || (text.find('.') == npos && !text.empty() && text.front() != '(');
  if (!is_of_cpp) return function;
  return (text.find("{lambda") == npos ? "" : "lambda in ") + scoped_name(function);
}

}  // namespace

std::string without_type_arguments(std::string_view text) {
  std::string rest;
  int depth = 0;
  for (const char letter : text) {
    // An operator's sign has at most three letters.
    const std::string_view tail =
        std::string_view(rest).substr(rest.size() - std::min<std::size_t>(rest.size(), 11));
    const bool is_operator =
        depth == 0 && tail.substr(0, tail.find_last_not_of("<>=-[] ") + 1).ends_with("operator");
    if (!is_operator && (letter == '<' || letter == '[')) ++depth;
    if (depth == 0) rest += letter;
    if (!is_operator && (letter == '>' || letter == ']') && depth > 0) --depth;
  }
  return rest;
}

std::string name_before(const std::string& text, std::size_t end) {
  end = text.substr(0, end).find_last_not_of(' ') + 1;
  std::size_t start = end;
  if (const std::size_t sign = text.rfind("operator", end); sign != npos && end >= sign + 8) {
    if (std::none_of(text.begin() + sign + 8, text.begin() + end, is_name_letter)) start = sign;
  }
  while (start > 0 && (is_name_letter(text[start - 1]) || text[start - 1] == ':' || text[start - 1] == '~'))
    --start;
  return text.substr(start, end - start);
}

std::string scoped_name(std::string_view function) {
  const std::string text =
      without_type_arguments(replaced(std::string(function), "(anonymous namespace)::", ""));
  // Go puts a method's receiver in brackets before its name.
  const std::size_t receiver = text.find(").");
  return name_before(text, std::min(text.find('(', receiver == npos ? 1 : receiver), text.size()));
}

std::string bare_name(std::string_view function) {
  const std::string name = scoped_name(function);
  return name.substr(name.rfind(':') + 1);
}

TextMap short_names(const Stacks& base, const Stacks& head) {
  TextMap names;
  std::map<std::string, std::set<std::string>> scoped;
  for (const Stacks* stacks : {&base, &head}) {
    for (const Frame& frame : stacks->frames()) {
      if (names.contains(frame.name)) continue;
      const std::string& name = names[frame.name] = short_name(frame.name);
      if (name.find("::") != npos && !name.starts_with("lambda in ")) scoped[bare_name(name)].insert(name);
    }
  }
  // Debug information gives an inlined static function no scopes.
  for (auto& [full, name] : names) {
    if (const auto found = scoped.find(name); found != scoped.end() && found->second.size() == 1)
      name = *found->second.begin();
  }
  return names;
}

}  // namespace pawl::judge
