// Thrift's compact protocol, in which Parquet has its footer and its page headers.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "formats/parquet/fault.hpp"

namespace twinfold::parquet {

enum class thrift_type : std::uint8_t {
  stop,
  yes,
  no,
  i8,
  i16,
  i32,
  i64,
  real,
  binary,
  list,
  set,
  map,
  structure,
  uuid,
};

/// The bytes end in the middle of a value, so more of them might help.
struct bytes_ran_out : fault {
  bytes_ran_out();
};

/// ULEB128, from the front of `bytes`.
std::uint64_t take_varint(std::string_view& bytes);
inline std::int64_t take_zigzag(std::string_view& bytes) {
  const std::uint64_t folded = take_varint(bytes);
  return static_cast<std::int64_t>((folded >> 1) ^ (0 - (folded & 1)));
}
std::string_view take_bytes(std::string_view& bytes, std::uint64_t count);
void append_varint(std::string& out, std::uint64_t value);

/// Reads one struct. Each call takes the value in hand, and throws `fault` where that has another
/// type. It allocates nothing.
class thrift_reader {
 public:
  explicit thrift_reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::int64_t integer();
  /// An integer that may be neither negative nor over `most`.
  std::uint64_t size(std::uint64_t most = INT32_MAX);
  bool flag();
  std::string_view binary();
  /// Returns the value's bytes.
  std::string_view skip();

  /// Calls visit(id) with each field in hand. One that it does not take is skipped.
  void for_each_field(auto&& visit) {
    enter(thrift_type::structure);
    for (int id = 0; next_field(id);) {
      visit(id);
      if (in_hand_ != thrift_type::stop) skip();
    }
    --depth_;
  }

  /// The same for a list, with each item's index.
  void for_each_item(auto&& visit) {
    const auto [type, count] = enter_list();
    for (std::size_t index = 0; index < count; ++index) {
      in_hand_ = type;
      visit(index);
      if (in_hand_ != thrift_type::stop) skip();
    }
    --depth_;
  }

 private:
  void take(thrift_type expected);
  void enter(thrift_type expected);
  std::pair<thrift_type, std::uint64_t> enter_list();
  bool next_field(int& id);
  void skip_map();

  std::string_view rest_;
  thrift_type in_hand_ = thrift_type::structure;
  int depth_ = 0;
};

/// Writes one struct, whose fields must come in the order of their ids.
class thrift_writer {
 public:
  thrift_writer& integer(int id, thrift_type type, std::int64_t value);
  thrift_writer& i32(int id, std::int64_t value) { return integer(id, thrift_type::i32, value); }
  thrift_writer& i64(int id, std::uint64_t value) {
    return integer(id, thrift_type::i64, static_cast<std::int64_t>(value));
  }
  thrift_writer& flag(int id, bool value);
  thrift_writer& binary(int id, std::string_view bytes);
  thrift_writer& structure(int id, const thrift_writer& fields);
  /// `items` has them end to end, already encoded.
  thrift_writer& list(int id, thrift_type type, std::size_t count, std::string_view items);

  std::string finished() const { return fields_ + '\0'; }

 private:
  void begin_field(int id, thrift_type type);

  std::string fields_;
  int last_id_ = 0;
};

}  // namespace twinfold::parquet
