// The numbers are the places of fields, and of union members, in Arrow's Schema.fbs and
// Message.fbs.
#include "formats/parquet/arrow_schema.hpp"

#include <fmt/format.h>

#include <bit>

#include "formats/arrow/field_metadata.hpp"
#include "formats/parquet/thrift.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr std::string_view continuation_mark = "\xFF\xFF\xFF\xFF";
constexpr std::string_view time_units = "smun";

struct of_message {
  static constexpr int version = 0, header_type = 1, header = 2;
};
struct of_schema {
  static constexpr int fields = 1;
};
struct of_field {
  static constexpr int name = 0, nullable = 1, type_id = 2, type = 3, dictionary = 4, children = 5,
                       metadata = 6;
};
struct type_id {
  static constexpr std::uint32_t null = 1, integer = 2, floating = 3, binary = 4, utf8 = 5,
                                 flag = 6, decimal = 7, date = 8, time = 9, timestamp = 10,
                                 fixed = 15, duration = 18;
};

std::string from_base64(std::string_view text) {
  std::string decoded;
  std::uint32_t bits = 0;
  for (unsigned held = 0; const char digit : text.substr(0, text.find('='))) {
    const std::size_t value = base64_digits.find(digit);
    expect(value != std::string_view::npos, "its Arrow schema is not base64");
    bits = bits << 6 | static_cast<std::uint32_t>(value);
    held += 6;
    if (held >= 8) decoded += static_cast<char>(bits >> (held -= 8));
  }
  return decoded;
}

std::string to_base64(std::string_view bytes) {
  std::string text;
  std::uint32_t bits = 0;
  unsigned held = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
    for (held += 8; held >= 6;) text += base64_digits[bits >> (held -= 6) & 63];
  }
  if (held != 0) text += base64_digits[bits << (6 - held) & 63];
  return text.append((4 - text.size() % 4) % 4, '=');
}

column_type index_type(flat_table integer) {
  const std::uint32_t bits = integer.integer(0, 4, 32);
  expect(std::has_single_bit(bits) && bits >= 8 && bits <= 64, "an index has an odd width");
  const bool is_signed = !integer || integer.integer(1, 1) != 0;
  return column_type({&(is_signed ? "csil" : "CSIL")[std::countr_zero(bits / 8)], 1});
}

std::pair<std::uint32_t, flat_builder> arrow_type_of(const column_type& type) {
  const auto bits = static_cast<std::uint32_t>(8 * type.width);
  const auto with = [](std::initializer_list<std::uint32_t> values) {
    flat_builder fields;
    for (int place = 0; const std::uint32_t value : values) fields.integer(place++, value);
    return fields;
  };
  const auto unit = [&] { return static_cast<std::uint32_t>(time_units.find(type.format[2])); };
  switch (type.means) {
    case meaning::flag: return {type_id::flag, {}};
    case meaning::date: return {type_id::date, with({0})};
    case meaning::time_of_day: return {type_id::time, with({unit(), bits})};
    case meaning::duration: return {type_id::duration, with({unit()})};
    case meaning::timestamp:
      return {type_id::timestamp,
              type.zone.empty() ? with({unit()}) : with({unit()}).text(1, type.zone)};
    default: break;
  }
  switch (type.stored) {
    case storage::nulls: return {type_id::null, {}};
    case storage::signed_integers: return {type_id::integer, with({bits, 1})};
    case storage::unsigned_integers: return {type_id::integer, with({bits, 0})};
    case storage::floats: return {type_id::floating, with({bits / 32})};
    case storage::fixed_text: return {type_id::fixed, with({bits / 8})};
    case storage::decimals:
      return {type_id::decimal, with({static_cast<std::uint32_t>(type.precision),
                                      static_cast<std::uint32_t>(type.places), bits})};
    default: return {type.is_utf8 ? type_id::utf8 : type_id::binary, {}};
  }
}

}  // namespace

arrow_field arrow_field::root_of(std::string_view encoded, std::string& decoded) {
  if (encoded.empty()) return {{}, of_schema::fields};
  std::string_view message = decoded = from_base64(encoded);
  take_bytes(message, message.starts_with(continuation_mark) ? 8 : 4);
  return {flat_table::root_of(message).table(of_message::header), of_schema::fields};
}

arrow_field arrow_field::child(std::size_t index, std::string_view name) const {
  const flat_table found = table_.item(children_, index);
  return {found.text(of_field::name) == name ? found : flat_table(), of_field::children};
}

void arrow_field::refine(field& column) const {
  constexpr std::size_t most_pairs = 16;
  const std::uint32_t id = table_.integer(of_field::type_id, 1);
  const flat_table type = table_.table(of_field::type);
  column_type& values = column.values;
  if (id == type_id::timestamp && !values.zone.empty() && !type.text(1).empty())
    values = column_type(values.format.substr(0, 4).append(type.text(1)));
  if (id == type_id::duration && values.format == "l")
    values = column_type(fmt::format("tD{}", time_units[type.integer(0, 2, 1) % 4]));
  if (const flat_table dictionary = table_.table(of_field::dictionary);
      dictionary && values.stored == storage::offset_text) {
    column.indices = index_type(dictionary.table(1));
    column.is_ordered = dictionary.integer(2, 1) != 0;
  }
  if (values.format != "l") return;
  arrow::metadata_pairs pairs;
  for (std::size_t i = 0; i < std::min(table_.count(of_field::metadata), most_pairs); ++i) {
    const flat_table pair = table_.item(of_field::metadata, i);
    pairs.emplace_back(pair.text(0), pair.text(1));
  }
  field described = column;
  arrow::set_metadata(described, pairs);
  if (described.values.means == meaning::period) column = std::move(described);
}

std::string encode_arrow_schema(std::span<const field> columns) {
  constexpr std::uint32_t fifth_version = 4, schema_header = 1;
  std::vector<flat_builder> fields;
  for (const field& column : columns) {
    std::vector<flat_builder> pairs;
    if (column.values.means == meaning::period)
      for (const auto& [key, value] : arrow::pairs_in(column.metadata))
        pairs.emplace_back().text(0, key).text(1, value);
    const auto [id, type] = arrow_type_of(column.values);
    fields.emplace_back()
        .text(of_field::name, column.name)
        .integer(of_field::nullable, 1)
        .integer(of_field::type_id, id)
        .table(of_field::type, type)
        .tables(of_field::children, {})
        .tables(of_field::metadata, pairs);
  }
  std::string message =
      flat_builder()
          .integer(of_message::version, fifth_version)
          .integer(of_message::header_type, schema_header)
          .table(of_message::header, flat_builder().tables(of_schema::fields, fields))
          .buffer();
  message.resize(divide_up(message.size(), 8) * 8);
  const auto size = static_cast<std::uint32_t>(message.size());
  return to_base64(
      std::string(continuation_mark).append(reinterpret_cast<const char*>(&size), sizeof size) +
      message);
}

}  // namespace twinfold::parquet
