// This file turns C++ values into SQL parameters, and results into C++ values, with nothing lost either way.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/results/run.h"
#include "regress/store/postgres/connection.h"

namespace pawl::store {

// PostgreSQL's text holds neither NUL nor invalid UTF-8. Each such byte, and each byte of a U+FFFD,
// is stored as U+FFFD and two hexadecimal digits.
[[nodiscard]] std::string escape_text(std::string_view bytes);
[[nodiscard]] std::string unescape_text(std::string_view text);

// Parameters are binary, so a statement must give each its exact type: integer, boolean, float8,
// timestamptz, text, or jsonb for a map and a list.
[[nodiscard]] Field encode(int value);
[[nodiscard]] Field encode(bool value);
[[nodiscard]] Field encode(double value);
[[nodiscard]] Field encode(Timestamp value);
[[nodiscard]] Field encode(const std::string& value);
[[nodiscard]] Field encode(const TextMap& value);
[[nodiscard]] Field encode(const std::vector<std::string>& value);
Field encode(const char* value) = delete;  // A pointer would be encoded as a boolean.

// A Digest is a uuid that stands for a list of names. Stored rows are found by it, so its formula can never
// change.
struct Digest {
  [[nodiscard]] static Digest of(const std::vector<std::string_view>& names);
  bool operator==(const Digest&) const = default;
  std::string bytes;
};
[[nodiscard]] Field encode(const Digest& value);

template <typename Value>
[[nodiscard]] Field encode(const std::optional<Value>& value) {
  return value ? encode(*value) : Field();
}

void append_big_endian(std::string& out, std::uint64_t value, int bytes);
// Appends the field's length and then its bytes, as in an array or a row of COPY.
void append_field(std::string& out, const Field& field);

// Rows in the binary format of COPY. Each value must have its column's exact type, as for a parameter.
struct CopyRows {
  template <typename... Values>
  void add(const Values&... values) {
    append_big_endian(bytes, sizeof...(values), 2);
    (append_field(bytes, encode(values)), ...);
  }

  std::string bytes;
};

// The values are those of pg_type.oid.
enum class SqlType { boolean = 16, integer = 23, text = 25, float8 = 701, uuid = 2950, jsonb = 3802 };

// An array parameter carries one column of many rows, which the statement spreads with unnest.
class ArrayParameter {
 public:
  explicit ArrayParameter(SqlType type) : type_(type) {}
  template <typename Value>
  ArrayParameter(SqlType type, const std::vector<Value>& values) : type_(type) {
    for (const Value& value : values) add(value);
  }

  template <typename Value>
  void add(const Value& value) {
    const Field field = encode(value);
    append_field(elements_, field);
    has_null_ = has_null_ || !field;
    ++size_;
  }
  [[nodiscard]] int size() const { return size_; }
  friend Field encode(const ArrayParameter& parameter);

 private:
  SqlType type_;
  int size_ = 0;
  bool has_null_ = false;
  std::string elements_;
};

struct KeyedNumber {
  int key = 0;
  double number = 0;
};
using KeyedNumbers = std::vector<KeyedNumber>;

// Returns an aggregate that packs an integer and a float8 of each row into one field, for
// ResultRow::keyed_numbers. A result row for each pair would cost ten times as much.
[[nodiscard]] std::string keyed_numbers_sql(std::string_view key, std::string_view number);

// The same for an integer and an array of float8, for ResultRow::keyed_lists. A NULL array is left out.
[[nodiscard]] std::string keyed_lists_sql(std::string_view key, std::string_view list);
using KeyedLists = std::vector<std::pair<int, std::vector<double>>>;

// Reads a result's fields from left to right. Numbers and times must be selected through float8send,
// array_send and timestamptz_send, as their text would lose bits or depend on settings.
class ResultRow {
 public:
  explicit ResultRow(Fields fields) : fields_(std::move(fields)) {}

  [[nodiscard]] int integer();
  [[nodiscard]] std::vector<int> integers();
  [[nodiscard]] bool boolean();
  [[nodiscard]] double number();
  [[nodiscard]] std::vector<double> numbers();
  [[nodiscard]] KeyedNumbers keyed_numbers();
  [[nodiscard]] KeyedLists keyed_lists();
  [[nodiscard]] Timestamp time();
  [[nodiscard]] std::string text();
  [[nodiscard]] TextMap text_map();
  [[nodiscard]] std::vector<std::string> text_list();

  // Reads a field that may be NULL, as in `row.optional(&ResultRow::integer)`.
  template <typename Value>
  [[nodiscard]] std::optional<Value> optional(Value (ResultRow::*read)()) {
    if (fields_.at(next_)) return (this->*read)();
    ++next_;
    return std::nullopt;
  }

 private:
  const std::string& take();

  Fields fields_;
  std::size_t next_ = 0;
};

}  // namespace pawl::store
