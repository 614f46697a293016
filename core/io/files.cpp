#include "core/io/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/file.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "core/error.h"
#include "core/io/out_of_memory.h"
#include "core/io/output_file.h"
#include "core/io/read_file.h"
#include "core/text/text.h"

namespace pawl {
namespace {

// Stops at the first sequence that `encoding` does not allow.
std::string convert_to_utf8(std::string input, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) return input;
  std::string output(3 * input.size(), '\0');
  char* from = input.data();
  char* to = output.data();
  std::size_t from_left = input.size();
  std::size_t to_left = output.size();
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  output.resize(output.size() - to_left);
  return output + valid_utf8({from, from_left});
}

std::string to_utf8(std::string_view bytes) {
  const bool two_bytes = bytes.size() >= 2;
  if (bytes.starts_with("\xFF\xFE") || (two_bytes && bytes[0] != '\0' && bytes[1] == '\0')) {
    return convert_to_utf8(std::string(bytes), "UTF-16LE");
  }
  if (bytes.starts_with("\xFE\xFF") || (two_bytes && bytes[0] == '\0' && bytes[1] != '\0')) {
    return convert_to_utf8(std::string(bytes), "UTF-16BE");
  }
  std::string text = valid_utf8(bytes);
  return text == bytes ? text : convert_to_utf8(std::string(bytes), "WINDOWS-1252");
}

// True of nearly every file, which then needs no decoding.
bool is_plain_ascii(std::string_view bytes) {
  std::uint64_t bits = 0;
  std::size_t at = 0;
  for (std::uint64_t word = 0; at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    bits |= word;
  }
  for (; at < bytes.size(); ++at) bits |= static_cast<unsigned char>(bytes[at]);
  return (bits & 0x8080808080808080U) == 0 && bytes.find('\r') == std::string_view::npos &&
         bytes.substr(0, 2).find('\0') == std::string_view::npos;
}

EnvironmentError cannot_write(const fs::path& path, const std::string& cause) {
  return EnvironmentError(
      fmt::format("cannot write {}: {}; choose a writable place with free space", path.string(), cause));
}

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw cannot_write(folder, error.message());
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  const std::string utf8 = to_utf8(bytes);
  std::string text;
  text.reserve(utf8.size());
  for (std::size_t i = utf8.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0; i < utf8.size(); ++i) {
    if (utf8[i] != '\r') {
      text += utf8[i];
    } else if (utf8[i + 1] != '\n') {
      text += '\n';
    }
  }
  return text;
}

std::string read_text(const fs::path& file) {
  const ReadingInput reading(file.native());
  std::string text = read_bytes(file);
  if (!is_plain_ascii(text)) text = decode_text(text);
  return text;
}

void write_file(const fs::path& file, std::string_view content) {
  make_folder(file.parent_path());
  OutputFile output(file);
  output.write(content);
  output.publish();
}

void make_ignored_folder(const fs::path& folder) {
  make_folder(folder);
  std::error_code ignored;
  if (fs::is_empty(folder, ignored)) write_file(folder / ".gitignore", "*\n");
}

std::vector<std::string> sibling_files(const fs::path& path, const fs::path& root) {
  std::vector<std::string> names;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(root / path.parent_path(), absent)) {
    names.push_back(path.parent_path() / entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

bool is_below(const fs::path& path, const fs::path& folder) {
  const std::string& text = path.native();
  const std::size_t size = folder.native().size();
  return size > 0 && text.starts_with(folder.native()) &&
         (text.size() == size || text[size] == '/' || text[size - 1] == '/');
}

std::string shown_path(const fs::path& path) {
  const fs::path relative = path.lexically_normal().lexically_relative(fs::current_path());
  return relative.empty() || *relative.begin() == ".." ? path.lexically_normal() : relative;
}

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

std::string system_error_text() { return std::generic_category().message(errno); }

void FileDescriptor::close() {
  if (is_open()) ::close(std::exchange(descriptor_, -1));
}

FileDescriptor try_lock_file(const fs::path& file) {
  FileDescriptor lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock.is_open() && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) return lock;
  if (errno != EWOULDBLOCK) throw cannot_write(file, system_error_text());
  return FileDescriptor();
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  std::string pattern = (fs::absolute(error ? "/tmp" : parent) / "pawl-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) throw cannot_write(pattern, system_error_text());
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace pawl
