// The numbers are the fields' ids, and the converted types, in parquet.thrift.
#include "formats/parquet/written_column.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

physical_form physical_form_for(const column_type& type) {
  using enum physical_type;
  switch (type.stored) {
    case storage::bits: return {boolean, 1};
    case storage::floats:
      return {type.width == 8 ? float64 : type.width == 4 ? float32 : fixed, type.width};
    case storage::decimals:
    case storage::fixed_text: return {fixed, type.width};
    default:
      if (type.is_text()) return {physical_type::bytes, 0};
      return type.width == 8 ? physical_form{int64, 8} : physical_form{int32, 4};
  }
}

template <class Number>
std::vector<std::string> bounds_of_numbers(std::string_view values) {
  auto least = load_as<Number>(values.data());
  Number greatest = least;
  for (std::size_t at = 0; at < values.size(); at += sizeof(Number)) {
    least = std::min(least, load_as<Number>(values.data() + at));
    greatest = std::max(greatest, load_as<Number>(values.data() + at));
  }
  // Readers expect a zero of floats to have the sign that makes the range widest.
  if (least == 0) least = static_cast<Number>(-Number{0});
  if (greatest == 0) greatest = 0;
  return {std::string(reinterpret_cast<const char*>(&least), sizeof least),
          std::string(reinterpret_cast<const char*>(&greatest), sizeof greatest)};
}

}  // namespace

written_column::written_column(field column) : described_(std::move(column)) {
  column_type& type = described_.values;
  const column_type given = type;
  if (type.stored == storage::other)
    throw usage_error(
        "column " + quote_for_message(described_.name) + " has a type that is not written",
        "Cast it, or leave it out.");
  if (type.means == meaning::date)
    type = column_type("tdD");
  else if (type.is_temporal() && type.means != meaning::period && type.format[2] == 's')
    type = column_type(std::string(type.format).replace(2, 1, "m"));
  multiplier_ = std::max(type.units_per_day / given.units_per_day, std::int64_t{1});
  divisor_ = std::max(given.units_per_day / type.units_per_day, std::int64_t{1});
  physical_ = physical_form_for(type);
}

thrift_writer written_column::schema_element() const {
  const column_type& type = described_.values;
  std::optional<int> converted;
  logical_type logical = logical_type::none;
  thrift_writer details;
  if (type.means == meaning::date) {
    std::tie(converted, logical) = std::pair(6, logical_type::date);
  } else if (type.means == meaning::timestamp || type.means == meaning::time_of_day) {
    const auto unit = static_cast<int>(std::string_view("mun").find(type.format[2]));
    logical = type.means == meaning::timestamp ? logical_type::timestamp : logical_type::time;
    details.flag(1, !type.zone.empty()).structure(2, thrift_writer().structure(1 + unit, {}));
    if (!type.zone.empty() && unit < 2) converted = 9 + unit;
  } else if (type.stored == storage::decimals) {
    std::tie(converted, logical) = std::pair(5, logical_type::decimal);
    details.i32(1, type.places).i32(2, type.precision);
  } else if (type.stored == storage::unsigned_integers ||
             (type.stored == storage::signed_integers && type.width < 4)) {
    const bool is_signed = type.stored == storage::signed_integers;
    converted = (is_signed ? 15 : 11) + std::countr_zero(type.width);
    logical = logical_type::integer;
    details.integer(1, thrift_type::i8, 8 * static_cast<std::int64_t>(type.width))
        .flag(2, is_signed);
  } else if (type.is_utf8) {
    std::tie(converted, logical) = std::pair(0, logical_type::string);
  } else if (type.format == "e" || type.format == "n") {
    logical = type.format == "e" ? logical_type::float16 : logical_type::null;
  }

  thrift_writer element;
  element.i32(1, static_cast<int>(physical_.type));
  if (physical_.type == physical_type::fixed) element.i32(2, static_cast<int>(physical_.width));
  element.i32(3, static_cast<int>(repetition::optional)).binary(4, described_.name);
  if (converted) element.i32(6, *converted);
  if (logical == logical_type::decimal) element.i32(7, type.places).i32(8, type.precision);
  if (logical != logical_type::none)
    element.structure(10, thrift_writer().structure(static_cast<int>(logical), details));
  return element;
}

TWINFOLD_DETAIL_INLINE void written_column::append_value(const column_view& column, std::size_t row,
                                                         byte_buffer& out) const {
  const std::size_t width = physical_.width;
  if (width == 0) {
    const bytes cell = column.cell(row);
    const std::size_t size = cell.size();
    std::memcpy(out.extend(sizeof(std::uint32_t)), &size, sizeof(std::uint32_t));
    out.append(cell);
  } else if (column.is_integer()) {
    const word value =
        static_cast<word>(divisor_ == 1 ? column.ordinal(row) : column.ordinal(row) / divisor_) *
        static_cast<word>(multiplier_);
    std::memcpy(out.extend(width), &value, sizeof value);  // The next overwrites the excess.
  } else if (const char* value = column.values + column.place_of(row) * width;
             column.stored == storage::decimals) {
    std::reverse_copy(value, value + width, out.extend(width));
  } else {
    std::copy_n(value, width, out.extend(width));
  }
}

void written_column::append(const column_view& column, std::size_t rows, byte_buffer& out) const {
  const std::size_t start = out.size();
  std::fill_n(out.extend(rows), rows, 1);
  const bool may_have_nulls = column.may_have_nulls() || column.stored == storage::floats;
  for (std::size_t row = 0; row < rows; ++row) {
    if (may_have_nulls && column.is_null(row))
      out.data()[start + row] = 0;
    else
      append_value(column, row, out);
  }
}

std::vector<std::string> written_column::bounds_of(std::string_view values) const {
  if (values.empty()) return {};
  const bool is_signed = described_.values.stored != storage::unsigned_integers;
  switch (physical_.type) {
    case physical_type::int32:
      return (is_signed ? bounds_of_numbers<std::int32_t>
                        : bounds_of_numbers<std::uint32_t>)(values);
    case physical_type::int64:
      return (is_signed ? bounds_of_numbers<std::int64_t>
                        : bounds_of_numbers<std::uint64_t>)(values);
    case physical_type::float32: return bounds_of_numbers<float>(values);
    case physical_type::float64: return bounds_of_numbers<double>(values);
    case physical_type::bytes: break;
    default: return {};
  }
  constexpr std::size_t longest_bound = 256;
  const auto take_text = [&] { return take_bytes(values, size_of(values.data())).substr(4); };
  std::string_view least = take_text();
  std::string_view greatest = least;
  while (!values.empty()) {
    const std::string_view text = take_text();
    if (text > greatest) greatest = text;
    if (text < least) least = text;
  }
  if (std::max(least.size(), greatest.size()) > longest_bound) return {};
  return {std::string(least), std::string(greatest)};
}

}  // namespace twinfold::parquet
