#include "regress/store/admin/dump_file.h"

#include <fmt/core.h>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "core/text/json.h"
#include "core/text/text.h"

namespace pawl::store {
namespace {

constexpr std::string_view kDumpMagic = "pawl dump ";
constexpr int kDumpVersion = 1;
constexpr std::size_t kLargestBlock = std::size_t{1} << 20;
constexpr std::size_t kBlockLengthBytes = 4;

// Each checksum covers the one before it, so a block can be neither lost, repeated nor moved.
std::string chained_checksum(const std::string& previous, std::string_view content) {
  return sha256_hex(previous + sha256_hex(content));
}

std::int64_t positive_integer(const JsonValue& value, std::int64_t largest) {
  const std::int64_t number = value.integer();
  if (number < 1 || number > largest) value.fail(fmt::format("this must be from 1 to {}", largest));
  return number;
}

std::string unique_name(const JsonValue& object, std::set<std::string>& seen) {
  std::string name = object.at("name").text();
  if (!seen.insert(name).second) object.fail("this name is there twice");
  return name;
}

}  // namespace

std::string dump_header_text(const DumpHeader& header) {
  nlohmann::ordered_json tables = nlohmann::ordered_json::array();
  for (const TableLayout& table : header.tables) {
    nlohmann::ordered_json columns = nlohmann::ordered_json::array();
    for (const ColumnLayout& column : table.columns)
      columns.push_back({{"name", column.name}, {"type", column.type}});
    tables.push_back({{"name", table.name}, {"columns", std::move(columns)}});
  }
  return dump_json({{"schema_version", header.schema_version},
                    {"time", format_timestamp(header.time)},
                    {"tables", std::move(tables)},
                    {"sequences", header.sequences}});
}

DumpHeader parse_dump_header(std::string text, const std::string& source_name) {
  const JsonValue object = JsonValue::parse(std::move(text), source_name);
  const std::optional<Timestamp> time = parse_timestamp(object.at("time").text());
  if (!time) object.at("time").fail("this must be a time");
  DumpHeader header{
      static_cast<int>(positive_integer(object.at("schema_version"), std::numeric_limits<int>::max())),
      *time};
  std::set<std::string> table_names;
  for (const JsonValue& item : object.at("tables").items()) {
    TableLayout& table = header.tables.emplace_back(TableLayout{unique_name(item, table_names)});
    std::set<std::string> column_names;
    for (const JsonValue& column : item.at("columns").items())
      table.columns.push_back({unique_name(column, column_names), column.at("type").text()});
    if (table.columns.empty()) item.fail("a table needs a column");
  }
  for (const auto& [name, last] : object.at("sequences").members())
    header.sequences.emplace(name, positive_integer(last, std::numeric_limits<std::int64_t>::max()));
  return header;
}

DumpWriter::DumpWriter(ByteSink sink, const DumpHeader& header) : sink_(std::move(sink)) {
  const std::string first_line = fmt::format("{}{}\n", kDumpMagic, kDumpVersion);
  sink_(first_line);
  checksum_ = sha256_hex(first_line);
  write_block(dump_header_text(header));
}

void DumpWriter::add(std::string_view rows) {
  for (std::size_t start = 0; start < rows.size(); start += kLargestBlock)
    write_block(rows.substr(start, kLargestBlock));
}

void DumpWriter::end_table() { write_block(""); }

void DumpWriter::write_block(std::string_view content) {
  std::string length;
  for (std::size_t byte = kBlockLengthBytes; byte-- > 0;)
    length += static_cast<char>(content.size() >> (8 * byte));
  checksum_ = chained_checksum(checksum_, content);
  sink_(length);
  sink_(content);
  sink_(checksum_);
}

DumpReader::DumpReader(ByteSource source, std::string source_name)
    : source_(std::move(source)), name_(std::move(source_name)) {
  read_first_line();
  read_block();
  header_ = parse_dump_header(block_, name_);
}

std::string_view DumpReader::next() {
  read_block();
  if (block_.empty()) ++tables_read_;
  return block_;
}

void DumpReader::finish() {
  while (tables_read_ < header_.tables.size()) std::ignore = next();
  if (char extra = 0; source_(&extra, 1) != 0)
    refuse(fmt::format("it goes on after its end, at byte {}", offset_));
}

void DumpReader::read_first_line() {
  constexpr std::size_t kLongestLine = 20;
  std::string line;
  for (char letter = 0; line.size() < kLongestLine && !line.ends_with('\n') && source_(&letter, 1) == 1;)
    line += letter;
  offset_ = line.size();
  const std::optional<int> version = line.starts_with(kDumpMagic) && line.ends_with('\n')
                                         ? parse_integer(trim(line.substr(kDumpMagic.size())))
                                         : std::nullopt;
  if (line.empty()) refuse("it is empty");
  if (line.starts_with("PGDMP") || line.starts_with("--\n"))
    throw InputError(name_, "pg_dump wrote this file, so restore it with pg_restore or psql");
  if (version.value_or(0) < 1) {
    throw InputError(
        name_, "it is not a dump; give a file that `pawl db dump` wrote, and decompress it first if need be");
  }
  if (*version > kDumpVersion) {
    throw InputError(
        name_, fmt::format("it is a dump of format {}, and this pawl reads format {}; upgrade pawl", *version,
                           kDumpVersion));
  }
  checksum_ = sha256_hex(line);
}

void DumpReader::read_block() {
  const std::size_t start = offset_;
  const auto refuse_block = [&] { refuse(fmt::format("it is damaged in the block at byte {}", start)); };
  std::string field;
  read_exactly(field, kBlockLengthBytes);
  std::size_t length = 0;
  for (const unsigned char byte : field) length = 256 * length + byte;
  if (length > kLargestBlock) refuse_block();
  read_exactly(block_, length);
  checksum_ = chained_checksum(checksum_, block_);
  read_exactly(field, checksum_.size());
  if (field != checksum_) refuse_block();
}

void DumpReader::read_exactly(std::string& into, std::size_t size) {
  into.resize(size);
  for (std::size_t filled = 0; filled < size;) {
    const std::size_t count = source_(into.data() + filled, size - filled);
    if (count == 0) refuse(fmt::format("it is cut short, after {} bytes", offset_));
    filled += count;
    offset_ += count;
  }
}

void DumpReader::refuse(const std::string& fault) const {
  throw InputError(name_, fault + "; copy the dump again, or use another (nothing was restored)");
}

}  // namespace pawl::store
