#include "cli/sanitize_output.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/process/environment.h"
#include "core/text/control_characters.h"
#include "core/text/text.h"

namespace pawl::cli {
namespace {

// In JSON, a control character or "##[" can stand only inside a string, where an escape means the same.
std::string escape_controls(std::string_view json) {
  std::string escaped;
  escaped.reserve(json.size());
  std::size_t copied = 0;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const bool opens_command = json[at] == '[' && json.substr(0, at).ends_with("##");
    const std::size_t length = opens_command ? 1 : control_length(json.substr(at));
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(json[at + i]); };
    if (length == 0 || byte(0) < ' ') continue;
    const unsigned code = length == 3 ? (byte(0) & 0xFU) << 12U | (byte(1) & 0x3FU) << 6U | (byte(2) & 0x3FU)
                                      : byte(length - 1);
    escaped.append(json.substr(copied, at - copied)).append(fmt::format("\\u{:04x}", code));
    copied = at + length;
  }
  return escaped.append(json.substr(copied));
}

// A job's log cannot be told from any other pipe, so in GitHub Actions every pipe counts as shown.
bool is_output_shown() {
  struct stat status {};
  const bool is_file = fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
  return isatty(STDOUT_FILENO) == 1 || (!is_file && environment_variable("GITHUB_ACTIONS"));
}

}  // namespace

std::string safe_for_standard_output(std::string_view data, bool is_json) {
  if (is_json) return escape_controls(data);
  if (!is_output_shown()) return std::string(data);
  std::vector<std::string> lines = split(data, '\n');
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n");
}

}  // namespace pawl::cli
