#include "formats/parquet/value_converter.hpp"

#include <algorithm>
#include <cstring>

#include "columns/date_time.hpp"
#include "core/text.hpp"
#include "formats/parquet/fault.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::parquet {

using namespace detail;

namespace {

constexpr int digits_in_word = 18;

}  // namespace

column_target::column_target(const field& column, column_form form, const categories* order)
    : layout(column.values), places(form == column_form::place ? order : nullptr) {
  if (layout.is_text()) {
    layout = column_type("z");
  } else if (layout.stored == storage::bits) {
    layout.stored = storage::unsigned_integers;
    layout.width = 1;
  } else if (layout.stored == storage::decimals) {
    if (form == column_form::number && layout.precision <= digits_in_word)
      layout.width = sizeof(word);
  } else if (layout.view_of(nullptr).is_integer()) {
    layout.width = std::max(layout.width, sizeof(std::int32_t));
  }
}

column_view column_target::placeholder() const {
  alignas(sizeof(int128)) static constexpr char zeros[text_padding] = {};
  if (places != nullptr) return column_type("i").view_of(zeros);
  if (layout.is_text())
    return spanned_texts(reinterpret_cast<const field_span*>(zeros),
                         std::string_view(zeros, 1).substr(0, 0));
  return layout.view_of(zeros);
}

column_view value_converter::from_big_endian(const column_view& values, std::size_t count,
                                             const column_type& type) {
  column_view made = type.view_of(nullptr);
  if (type.precision <= digits_in_word) made.width = sizeof(word);
  char* out = typed_.room_for(count * made.width);
  made.values = out;
  for (std::size_t i = 0; i < count; ++i, out += made.width) {
    const bytes digits = values.cell(i);
    if (made.width == sizeof(word) && digits.size() - 1 < sizeof(word)) {
      const auto units = static_cast<std::int64_t>(swap_bytes(load_word(digits.data()))) >>
                         (64 - 8 * digits.size());
      std::memcpy(out, &units, sizeof units);
      continue;
    }
    const std::size_t size = std::min(digits.size(), made.width);
    const char* const first = digits.end() - size;
    const char sign = size != 0 && static_cast<signed char>(*first) < 0 ? '\xFF' : '\0';
    expect(std::all_of(digits.begin(), first, [=](char byte) { return byte == sign; }),
           "a decimal has more digits than its type");
    std::fill(std::reverse_copy(first, digits.end(), out), out + made.width, sign);
  }
  return made;
}

// The nanoseconds of the day, and then the Julian day.
column_view value_converter::from_int96(const column_view& values, std::size_t count,
                                        const column_type& type) {
  constexpr std::int64_t julian_day_of_1970 = 2'440'588;
  const bool has_nanoseconds = type.units_per_day == seconds_per_day * nanoseconds_per_second;
  auto* const times = typed_.room_for<std::int64_t>(count);
  for (std::size_t i = 0; i < count; ++i) {
    const char* const value = values.values + i * values.width;
    const auto nanoseconds = load_as<std::int64_t>(value);
    const int128 time =
        int128{load_as<std::int32_t>(value + sizeof nanoseconds) - julian_day_of_1970} *
            type.units_per_day +
        (has_nanoseconds ? nanoseconds : nanoseconds / 1000);
    // Spark's own sum wraps around for its latest times, which this undoes.
    times[i] = static_cast<std::int64_t>(time);
    if (has_nanoseconds && times[i] != time)
      throw fault{"an INT96 timestamp is not in the years from 1678 to 2261",
                  "Write the column as timestamps in microseconds."};
  }
  return type.view_of(times);
}

column_view value_converter::from_uuids(const column_view& values, std::size_t count) {
  constexpr std::uint32_t size = 36;
  expect(count <= UINT32_MAX / size, "a dictionary is too large");
  field_span* const spans = typed_.room_for<field_span>(count);
  char* const text = text_.room_for(count * size + text_padding);
  char* out = text;
  for (std::uint32_t i = 0; i < count; ++i) {
    spans[i] = {i * size, (i + 1) * size};
    for (std::size_t at = 0; const char byte : values.cell(i)) {
      if (at == 4 || at == 6 || at == 8 || at == 10) *out++ = '-';
      for (const int shift : {4, 0}) *out++ = "0123456789abcdef"[byte >> shift & 15];
      ++at;
    }
  }
  return spanned_texts(spans, {text, out});
}

column_view value_converter::from_physical(const column_view& values, std::size_t count,
                                           const file_column& column, const column_target& target) {
  const column_type& type = column.described.values;
  column_view typed = values;
  if (column.is_uuid) {
    typed = from_uuids(values, count);
  } else if (column.physical.type == physical_type::int96) {
    typed = from_int96(values, count, type);
  } else if (type.stored == storage::decimals && column.physical.type >= physical_type::bytes) {
    typed = from_big_endian(values, count, type);
  } else if (!type.is_text()) {
    typed.stored = type.stored == storage::bits ? storage::unsigned_integers : type.stored;
    typed.scale = -type.places;
  }
  return from_typed(typed, count, type, target);
}

column_view value_converter::from_typed(const column_view& values, std::size_t count,
                                        const column_type& type, const column_target& target) {
  const std::optional<column_view> widened = widener_.widen(values, count, type, target.layout);
  if (!widened)
    throw fault{"it has a value that does not fit " + describe(target.layout) +
                    ", the type that another file gives it",
                "Write all files with one type."};
  if (target.places == nullptr) return *widened;
  auto* const places = places_.room_for<std::int32_t>(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::optional<std::size_t> place = target.places->find(*widened, i);
    if (!place)
      throw fault{quote_for_message(widened->cell(i)) + " is none of its ordered categories",
                  "Write all files with the same categories."};
    places[i] = static_cast<std::int32_t>(*place);
  }
  return column_type("i").view_of(places);
}

}  // namespace twinfold::parquet
