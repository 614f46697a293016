#include "core/io/read_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <vector>

#include "core/error.h"
#include "core/io/files.h"
#include "core/io/limits.h"
#include "core/io/out_of_memory.h"
#include "core/process/interrupt.h"
#include "core/text/encoding.h"

namespace pawl {
namespace {

struct SizeLimit {
  std::size_t bytes;
  const char* kind;
  const char* remedy;

  void check(std::size_t size, const std::string& source_name) const {
    if (size <= bytes) return;
    throw InputError(source_name, fmt::format("it is larger than {}, which is the limit for {}; {}",
                                              limits::size_text(bytes), kind, remedy));
  }
};

constexpr SizeLimit kFileLimit{limits::kFileBytes, "a file", "split it"};
constexpr SizeLimit kPipeLimit{limits::kPipeBytes, "a pipe", "save it as a file, and name that"};
constexpr SizeLimit kYamlLimit{limits::kYamlBytes, "YAML", "use globs in place of long lists, or split it"};

std::string read_within(const fs::path& file, const SizeLimit& file_limit, const SizeLimit& pipe_limit) {
  const std::string name = file == "-" ? "standard input" : file.string();
  const ReadingInput reading(name);
  const auto cannot_read = [&] {
    return InputError(fmt::format("cannot read {}: {}; check the path", file.string(), system_error_text()));
  };
  const FileDescriptor input(file == "-" ? dup(STDIN_FILENO) : open(file.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status {};
  if (!input.is_open() || fstat(input.get(), &status) != 0) throw cannot_read();
  // A file of /proc says that it is empty.
  const std::size_t stated = S_ISREG(status.st_mode) ? status.st_size : 0;
  const SizeLimit& limit = stated > 0 ? file_limit : pipe_limit;
  limit.check(stated, name);

  // The input is kept in pieces, because one growing string would be copied again and again, and need three
  // times its size.
  constexpr std::size_t kPieceSize = 4 * limits::kMiB;
  std::vector<std::string> pieces(1);
  pieces.back().reserve(stated + 1);
  std::size_t size = 0;
  std::array<char, 1 << 16> block;
  while (const ssize_t count = read(input.get(), block.data(), block.size())) {
    if (count < 0 && errno != EINTR) throw cannot_read();
    throw_if_interrupted();
    if (count < 0) continue;
    limit.check(size += count, name);
    if (pieces.back().size() + count > std::max(stated, kPieceSize))
      pieces.emplace_back().reserve(kPieceSize);
    pieces.back().append(block.data(), count);
  }
  std::string bytes = std::move(pieces.front());
  bytes.reserve(size);
  for (std::size_t i = 1; i < pieces.size(); ++i) bytes += std::exchange(pieces[i], {});
  return bytes;
}

}  // namespace

std::string read_bytes(const fs::path& file) { return read_within(file, kFileLimit, kPipeLimit); }

std::string read_yaml_text(const fs::path& file) {
  return decode_text(read_within(file, kYamlLimit, kYamlLimit));
}

void check_yaml_size(std::size_t bytes, const std::string& source_name) {
  kYamlLimit.check(bytes, source_name);
}

}  // namespace pawl
