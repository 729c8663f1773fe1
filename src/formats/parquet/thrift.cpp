#include "formats/parquet/thrift.hpp"

namespace twinfold::parquet {
namespace {

constexpr int deepest_nesting = 32;
constexpr unsigned long_list = 15;

unsigned take_byte(std::string_view& bytes) {
  return static_cast<unsigned char>(take_bytes(bytes, 1)[0]);
}

/// A field has a flag in its type, but an item has it in a byte.
thrift_type type_of_item(unsigned code) {
  const auto type = static_cast<thrift_type>(code);
  return type == thrift_type::yes || type == thrift_type::no ? thrift_type::i8 : type;
}

}  // namespace

bytes_ran_out::bytes_ran_out()
    : fault{"the file is damaged: a part of it ends too soon", "Copy it again, or write it anew."} {
}

std::uint64_t take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const unsigned byte = take_byte(bytes);
    value |= std::uint64_t{byte & 0x7F} << shift;
    if (byte < 0x80) return value;
  }
  throw_damaged("an integer has over 64 bits");
}

std::string_view take_bytes(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) [[unlikely]]
    throw bytes_ran_out();
  bytes.remove_prefix(count);
  return {bytes.data() - count, count};
}

void append_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) out += static_cast<char>(value | 0x80);
  out += static_cast<char>(value);
}

void thrift_reader::take(thrift_type expected) {
  expect(std::exchange(in_hand_, thrift_type::stop) == expected,
         "its metadata has a value of the wrong type");
}

void thrift_reader::enter(thrift_type expected) {
  take(expected);
  expect(++depth_ <= deepest_nesting, "its metadata is nested too deeply");
}

std::int64_t thrift_reader::integer() {
  const bool is_byte = in_hand_ == thrift_type::i8;
  take(in_hand_ >= thrift_type::i8 && in_hand_ <= thrift_type::i64 ? in_hand_ : thrift_type::i32);
  return is_byte ? static_cast<std::int8_t>(take_byte(rest_)) : take_zigzag(rest_);
}

std::uint64_t thrift_reader::size(std::uint64_t most) {
  const auto value = static_cast<std::uint64_t>(integer());
  expect(value <= most, "its metadata has a size that is negative or far too large");
  return value;
}

bool thrift_reader::flag() {
  const bool value = in_hand_ == thrift_type::yes;
  take(value ? thrift_type::yes : thrift_type::no);
  return value;
}

std::string_view thrift_reader::binary() {
  take(thrift_type::binary);
  const std::uint64_t count = take_varint(rest_);
  return take_bytes(rest_, count);
}

bool thrift_reader::next_field(int& id) {
  const unsigned header = take_byte(rest_);
  in_hand_ = static_cast<thrift_type>(header % 16);
  if (in_hand_ == thrift_type::stop) return false;
  id =
      static_cast<std::int16_t>(header >= 16 ? id + std::int64_t{header / 16} : take_zigzag(rest_));
  return true;
}

std::pair<thrift_type, std::uint64_t> thrift_reader::enter_list() {
  enter(in_hand_ == thrift_type::set ? thrift_type::set : thrift_type::list);
  const unsigned header = take_byte(rest_);
  const std::uint64_t count = header / 16 == long_list ? take_varint(rest_) : header / 16;
  if (count > rest_.size()) throw bytes_ran_out();  // Each item has a byte at the least.
  expect(count == 0 || header % 16 != 0, "its metadata has a list of no type");
  return {type_of_item(header % 16), count};
}

void thrift_reader::skip_map() {
  enter(thrift_type::map);
  const std::uint64_t count = take_varint(rest_);
  const unsigned types = count == 0 ? 0 : take_byte(rest_);
  for (std::uint64_t entry = 0; entry < count; ++entry) {
    for (const unsigned code : {types / 16, types % 16}) {
      in_hand_ = type_of_item(code);
      skip();
    }
  }
  --depth_;
}

std::string_view thrift_reader::skip() {
  using enum thrift_type;
  const char* const start = rest_.data();
  switch (in_hand_) {
    case yes:
    case no: break;
    case i8: take_byte(rest_); break;
    case i16:
    case i32:
    case i64: take_varint(rest_); break;
    case real: take_bytes(rest_, 8); break;
    case uuid: take_bytes(rest_, 16); break;
    case thrift_type::binary: this->binary(); break;
    case list:
    case set: for_each_item([](std::size_t /*index*/) {}); break;
    case map: skip_map(); break;
    case structure: for_each_field([](int /*id*/) {}); break;
    default: throw_damaged("its metadata has a value of no known type");
  }
  in_hand_ = stop;
  return {start, rest_.data()};
}

void thrift_writer::begin_field(int id, thrift_type type) {
  const int step = id - std::exchange(last_id_, id);
  fields_ += static_cast<char>((step < 16 ? 16 * step : 0) | static_cast<int>(type));
  if (step >= 16) append_varint(fields_, 2 * static_cast<std::uint64_t>(id));
}

thrift_writer& thrift_writer::integer(int id, thrift_type type, std::int64_t value) {
  begin_field(id, type);
  if (type == thrift_type::i8)
    fields_ += static_cast<char>(value);
  else
    append_varint(fields_,
                  static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
  return *this;
}

thrift_writer& thrift_writer::flag(int id, bool value) {
  begin_field(id, value ? thrift_type::yes : thrift_type::no);
  return *this;
}

thrift_writer& thrift_writer::binary(int id, std::string_view bytes) {
  begin_field(id, thrift_type::binary);
  append_varint(fields_, bytes.size());
  fields_ += bytes;
  return *this;
}

thrift_writer& thrift_writer::structure(int id, const thrift_writer& fields) {
  begin_field(id, thrift_type::structure);
  fields_ += fields.finished();
  return *this;
}

thrift_writer& thrift_writer::list(int id, thrift_type type, std::size_t count,
                                   std::string_view items) {
  begin_field(id, thrift_type::list);
  fields_ += static_cast<char>(16 * (count < long_list ? count : long_list) |
                               static_cast<std::size_t>(type));
  if (count >= long_list) append_varint(fields_, count);
  fields_ += items;
  return *this;
}

}  // namespace twinfold::parquet
