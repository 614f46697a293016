#include "core/text/json_list.h"

#include <rapidjson/filereadstream.h>
#include <rapidjson/reader.h>
#include <cstdio>
#include <fstream>
#include <memory>

#include "core/error.h"
#include "core/io/limits.h"
#include "core/text/encoding.h"

namespace pawl {
namespace {

// Returning false stops the reader.
struct ObjectFinder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, ObjectFinder> {
  static constexpr std::size_t kItemDepth = 2;

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): RapidJSON's handlers have no virtual methods.
  [[nodiscard]] bool Default() const { return depth >= kItemDepth; }
  bool StartArray() {
    ++depth;
    return depth != kItemDepth && depth < limits::kNesting;
  }
  bool EndArray(rapidjson::SizeType /*items*/) { return depth-- > 0; }
  bool StartObject() {
    if (++depth == kItemDepth) found.push_back({stream->Tell() - 1});
    return depth >= kItemDepth && depth < limits::kNesting;
  }
  bool Key(const char* name, rapidjson::SizeType size, bool /*copy*/) {
    if (depth == kItemDepth && std::string_view(name, size) == key) has_key = true;
    return true;
  }
  bool EndObject(rapidjson::SizeType /*members*/) {
    if (depth-- != kItemDepth) return true;
    found.back().size = stream->Tell() - found.back().offset;
    return std::exchange(has_key, false) && found.back().size <= limits::kFileBytes;
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

  const rapidjson::FileReadStream* stream = nullptr;
  std::string_view key;
  std::size_t depth = 0;
  bool has_key = false;
  std::vector<ByteRange> found;
};

}  // namespace

std::vector<ByteRange> find_listed_objects(const fs::path& file, std::string_view key) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> input(std::fopen(file.c_str(), "rbe"), std::fclose);
  if (!input) return {};
  std::vector<char> buffer(64 * limits::kKiB);
  rapidjson::FileReadStream stream(input.get(), buffer.data(), buffer.size());
  ObjectFinder finder{.stream = &stream, .key = key};
  const bool is_whole =
      !rapidjson::Reader().Parse<rapidjson::kParseNanAndInfFlag>(stream, finder).IsError() &&
      stream.Tell() == fs::file_size(file);
  return is_whole ? std::move(finder.found) : std::vector<ByteRange>();
}

std::string read_range(const fs::path& file, const ByteRange& range) {
  std::ifstream input(file, std::ios::binary);
  std::string bytes(range.size, '\0');
  input.seekg(static_cast<std::streamoff>(range.offset)).read(bytes.data(), std::ssize(bytes));
  if (!input) throw InputError(file.string(), "it changed while it was being read; try again");
  return decode_text(std::move(bytes));
}

}  // namespace pawl
