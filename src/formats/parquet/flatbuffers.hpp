// As much of FlatBuffers as Arrow's schema needs.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace twinfold::parquet {

/// A table in a buffer. Its fields go by their places in its declaration, and an absent table has
/// none. All calls check their bounds, and throw `fault`.
class flat_table {
 public:
  flat_table() = default;
  static flat_table root_of(std::string_view buffer);

  explicit operator bool() const { return start_ != 0; }

  /// Of `width` bytes.
  std::uint32_t integer(int field, std::size_t width, std::uint32_t if_absent = 0) const;
  std::string_view text(int field) const;
  flat_table table(int field) const { return {buffer_, target_of(field)}; }
  /// Of a vector of tables.
  std::size_t count(int field) const;
  /// Absent past the vector's end.
  flat_table item(int field, std::size_t index) const;

 private:
  flat_table(std::string_view buffer, std::size_t start) : buffer_(buffer), start_(start) {}

  std::uint32_t load(std::size_t at, std::size_t width = 4) const;
  // Each gives 0 for a field that is absent.
  std::size_t place_of(int field) const;
  std::size_t target_of(int field) const;

  std::string_view buffer_;
  std::size_t start_ = 0;
};

/// A table to be written. Its fields may be set in any order.
class flat_builder {
 public:
  /// Of up to four bytes.
  flat_builder& integer(int field, std::uint32_t value);
  flat_builder& text(int field, std::string_view value);
  flat_builder& table(int field, const flat_builder& value);
  flat_builder& tables(int field, const std::vector<flat_builder>& values);

  /// With this for its root.
  std::string buffer() const;

 private:
  /// Bytes whose offsets all point within them, so that they can be put anywhere.
  struct piece {
    std::string bytes;
    std::size_t entry = 0;  ///< What an offset to it points at.
  };
  struct slot {
    int field;
    std::uint32_t value = 0;
    std::optional<piece> pointed_at = {};
  };

  static void point_at(const piece& target, std::size_t offset_place, std::string& bytes);
  piece finished() const;

  std::vector<slot> slots_;
};

}  // namespace twinfold::parquet
