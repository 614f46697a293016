#include "regress/judge/causes/edits.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <utility>

#include "core/text/text.h"
#include "regress/judge/causes/names.h"

namespace pawl::judge {
namespace {

bool is_python(const std::string& path) {
  return any_glob_matches({"*.py", "*.pyx", "*.pxd", "*.pxi"}, path);
}

// A line of code, with the lines that continue it inside round or square brackets.
struct Statement {
  int first = 0;
  int last = 0;
  std::size_t indent = 0;
  std::string code;   // The code has no comments, and its strings are empty.
  std::string exact;  // This has the strings' text too, but no white space.
};

// Returns the end of the comment or string at `at`, or `at` if none starts there.
std::size_t end_of_prose(std::string_view text, std::size_t at, bool in_python) {
  const std::string_view rest = text.substr(at);
  const auto after = [&](std::string_view closer, std::size_t from) {
    const std::size_t found = text.find(closer, from);
    return found == npos ? text.size() : found + closer.size();
  };
  const std::size_t line_end = std::min(text.find('\n', at), text.size());
  if (rest.starts_with(in_python ? "#" : "//")) return line_end;
  if (!in_python && rest.starts_with("/*")) return after("*/", at + 2);
  if (!in_python && rest.starts_with("R\"(")) return after(")\"", at + 3);
  if (!in_python && rest.starts_with('`')) return after("`", at + 1);
  if (in_python && (rest.starts_with("\"\"\"") || rest.starts_with("'''")))
    return after(rest.substr(0, 3), at + 3);
  if (rest.front() != '"' && rest.front() != '\'') return at;
  std::size_t end = at + 1;
  while (end < line_end && text[end] != rest.front()) end += text[end] == '\\' ? 2 : 1;
  // Outside Python, a lone apostrophe separates digits or marks a lifetime.
  const bool is_lone = rest.front() == '\'' && !in_python && end > at + 2 && text[at + 1] != '\\';
  return end >= line_end || is_lone ? at : end + 1;
}

std::vector<Statement> statements_of(std::string_view text, bool in_python) {
  std::vector<Statement> statements;
  Statement open;
  int line = 1;
  int depth = 0;
  std::size_t line_start = 0;
  const auto add = [&](std::size_t at, std::string_view code, std::string_view exact) {
    if (open.code.empty()) open = {.first = line, .indent = at - line_start};
    open.code += code;
    open.exact += exact;
  };
  for (std::size_t at = 0; at <= text.size(); ++at) {
    const char letter = at < text.size() ? text[at] : '\n';
    if (const std::size_t end =
            std::string_view("#/R`\"'").find(letter) == npos ? at : end_of_prose(text, at, in_python);
        end > at) {
      const std::string_view prose = text.substr(at, end - at);
      const bool is_docstring = in_python && open.code.size() <= 1 && open.code != "(" && open.code != "[";
      if (letter != '#' && letter != '/' && !is_docstring) add(at, "\"\"", prose);
      line += static_cast<int>(std::ranges::count(prose, '\n'));
      at = end - 1;
    } else if (letter == '\n') {
      // Brackets that the branches of an #if leave open end with their function.
      if (!in_python && text.substr(std::min(at + 1, text.size())).starts_with("}\n")) depth = 0;
      open.last = line++;
      line_start = at + 1;
      if (depth > 0 && !open.code.empty()) open.code += ' ';
      if (depth == 0 && !open.code.empty()) statements.push_back(std::exchange(open, {}));
    } else if (std::isspace(static_cast<unsigned char>(letter)) == 0) {
      add(at, {&letter, 1}, {&letter, 1});
      if (letter == '(' || letter == '[' || (in_python && letter == '{')) ++depth;
      if (letter == ')' || letter == ']' || (in_python && letter == '}')) depth = std::max(0, depth - 1);
    } else if (!open.code.empty()) {
      open.code += ' ';
    }
  }
  for (Statement& statement : statements) statement.code = trim(statement.code);
  return statements;
}

// Returns the name of the function whose definition the statement starts, or empty text.
std::string function_started_by(const std::string& code, bool in_python) {
  static const std::vector<std::string> kNoNames{
      "",      "__attribute__", "alignas", "decltype",      "func",
      "pub",   "requires",      "if",      "static_assert", "import",
      "const", "var",           "type",    "__declspec",    "__launch_bounds__"};
  if (in_python ? !any_glob_matches({"def *", "async def *", "cdef *(*:", "cpdef *(*:"}, code) ||
                      code.starts_with("cdef class")
                : code.ends_with(';') || code.starts_with('#'))
    return {};
  const std::string text = without_type_arguments(code);
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == ')') --depth;
    if (text[at] != '(' || depth++ > 0) continue;
    std::string name = name_before(text, at);
    if (text.rfind('=', at) != npos && name.find("operator") == npos) return {};
    if (!contains(kNoNames, name)) return name;
  }
  return {};
}

std::string class_started_by(const std::string& code) {
  const std::string text = without_type_arguments(code);
  const std::vector<std::string_view> words =
      split_words(std::string_view(text).substr(0, text.find_first_of(":({")));
  const bool is_class = std::ranges::count(words, "class") + std::ranges::count(words, "struct") > 0;
  if (!is_class || code.ends_with(';') || words.size() < 2) return {};
  return std::string(words[words.size() - (words.back() == "final" ? 2 : 1)]);
}

struct Block {
  std::string name;
  std::size_t indent = 0;
  bool is_function = false;
  SourceRange range;
  std::vector<Statement> statements;  // Those of nested Python functions are left out.
};

// Blocks are told by their indents, which unlike braces survive the preprocessor's branches.
bool ends(const Block& block, const Statement& statement, bool in_python) {
  if (statement.indent > block.indent) return false;
  const std::string& code = statement.code;
  const bool is_label = code.ends_with(':') || code.ends_with(":;");
  const bool is_closed = !block.statements.empty() && block.statements.back().code.ends_with('}') &&
                         block.statements.back().indent <= block.indent;
  return in_python || is_closed ||
         !(is_label || code.starts_with('#') || code.starts_with('{') || code.starts_with('}'));
}

// Whether the statement belongs to the definition below it, as a decorator, a template's head or a return
// type.
bool leads_in(const Statement& statement, bool in_python) {
  return in_python ? statement.code.starts_with('@')
                   : !statement.code.starts_with('#') &&
                         std::string_view(";{}:").find(statement.code.back()) == npos;
}

void add_functions(const std::string& file, const std::string& text, std::vector<Block>& functions) {
  const bool in_python = is_python(file);
  std::vector<Block> open;
  std::vector<Statement> lead;
  const auto close = [&] {
    Block& block = open.back();
    if (block.is_function) functions.push_back(std::move(block));
    open.pop_back();
  };
  for (Statement& statement : statements_of(text, in_python)) {
    while (!open.empty() && ends(open.back(), statement, in_python)) close();
    const bool is_inside = !open.empty() && open.back().is_function;
    const std::string function =
        is_inside && !in_python ? "" : function_started_by(statement.code, in_python);
    const std::string name = function.empty() && !is_inside ? class_started_by(statement.code) : function;
    if (!name.empty()) {
      const std::string scope = open.empty() ? "" : open.back().name + (in_python ? "." : "::");
      const int first = lead.empty() ? statement.first : lead.front().first;
      open.push_back(
          {scope + name, statement.indent, !function.empty(), {file, first}, std::exchange(lead, {})});
    }
    if (name.empty() && !is_inside && leads_in(statement, in_python)) {
      lead.push_back(statement);
      continue;
    }
    lead.clear();
    for (Block& block : open) block.range.last = statement.last;
    if (!open.empty()) open.back().statements.push_back(std::move(statement));
  }
  while (!open.empty()) close();
}

std::vector<Block> functions_of(const TextMap& files) {
  std::vector<Block> functions;
  for (const auto& [file, text] : files) add_functions(file, text, functions);
  return functions;
}

std::string exact_text(const Block& function) {
  std::string text;
  for (const Statement& statement : function.statements) {
    // In Python an indent decides what a loop holds.
    if (is_python(function.range.file))
      text += std::string(std::max(statement.indent, function.indent) - function.indent + 1, ' ');
    text += statement.exact;
  }
  return text;
}

std::set<int> lines_only_in(const Block& function, const Block& other) {
  std::multiset<std::string> known;
  for (const Statement& statement : other.statements) known.insert(statement.exact);
  std::set<int> lines;
  std::size_t edited_indent = npos;
  for (const Statement& statement : function.statements) {
    if (statement.indent <= edited_indent) edited_indent = npos;
    const bool is_new = known.extract(statement.exact).empty();
    // All of the function lies below its own first lines.
    if (is_new && statement.indent > function.indent)
      edited_indent = std::min(edited_indent, statement.indent);
    for (int line = statement.first; edited_indent != npos && line <= statement.last; ++line)
      lines.insert(line);
  }
  return lines;
}

int first_edited_line(const Block& before, const Block& after) {
  const auto differing =
      std::ranges::mismatch(before.statements, after.statements, {}, &Statement::exact, &Statement::exact)
          .in2;
  return differing == after.statements.end() ? after.statements.front().first : differing->first;
}

}  // namespace

bool is_source_file(const std::string& path) {
  return is_python(path) || contains({".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inl",
                                      ".inc", ".ipp", ".cu", ".cuh", ".go", ".rs"},
                                     path.substr(std::min(path.rfind('.'), path.size())));
}

std::vector<EditedFunction> edited_functions(const TextMap& base, const TextMap& head) {
  std::multimap<std::string, Block> before;
  for (Block& function : functions_of(base)) before.emplace(function.name, std::move(function));
  const auto namesakes = [&](const Block& function) {
    const auto [first, last] = before.equal_range(function.name);
    return std::ranges::subrange(first, last);
  };
  std::vector<Block> after = functions_of(head);
  std::erase_if(after, [&](const Block& function) {
    const auto olds = namesakes(function);
    const auto same = std::ranges::find_if(
        olds, [&](const auto& old) { return exact_text(old.second) == exact_text(function); });
    if (same == olds.end()) return false;
    before.erase(same);
    return true;
  });
  std::vector<EditedFunction> edited;
  for (const Block& function : after) {
    EditedFunction& found = edited.emplace_back();
    found.name = function.name;
    found.head = function.range;
    found.line = function.range.first;
    const auto olds = namesakes(function);
    if (olds.empty()) continue;
    const auto old = std::ranges::min_element(olds, {}, [&](const auto& entry) {
      return std::pair(entry.second.range.file != function.range.file,
                       std::abs(entry.second.range.first - function.range.first));
    });
    found.base = old->second.range;
    found.base.edited_lines = lines_only_in(old->second, function);
    found.head.edited_lines = lines_only_in(function, old->second);
    found.line = first_edited_line(old->second, function);
    before.erase(old);
  }
  return edited;
}

}  // namespace pawl::judge
