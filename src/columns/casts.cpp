#include "columns/casts.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "columns/date_time.hpp"
#include "twinfold/core/error.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {
namespace {

template <class T>
T* room_for_items(byte_buffer& buffer, std::size_t count) {
  buffer.clear();
  return buffer.room_for<T>(count);
}

const char* gathered(const char* from, std::size_t step, std::size_t size,
                     std::span<const std::uint32_t> rows, byte_buffer& into) {
  gather_items(from, step, size, rows, room_for_items<char>(into, rows.size() * size));
  return into.data();
}

}  // namespace

void gather_items(const char* from, std::size_t step, std::size_t size,
                  std::span<const std::uint32_t> rows, char* into) {
  const auto copy = [=](auto known_size) {
    const auto copy_with = [=](auto known_step) {
      const std::uint32_t* const listed = rows.data();
      const std::size_t count = rows.size();
#pragma GCC unroll 8
      for (std::size_t i = 0; i < count; ++i)
        std::memcpy(into + i * known_size, from + listed[i] * known_step, known_size);
    };
    step == size ? copy_with(known_size) : copy_with(step);
  };
  if (size == 8)
    copy(std::integral_constant<std::size_t, 8>());
  else if (size == 4)
    copy(std::integral_constant<std::size_t, 4>());
  else if (size == 16)
    copy(std::integral_constant<std::size_t, 16>());
  else if (size != 0)
    copy(size);
}

bitmap column_caster::make_bits(byte_buffer& into, std::size_t count, auto&& is_set) {
  word* const bits = room_for_items<word>(into, count / 64 + 1);
  std::fill_n(bits, count / 64 + 1, 0);
  for (std::size_t i = 0; i < count; ++i) bits[i / 64] |= word{is_set(i)} << i % 64;
  return {into.data()};
}

bitmap column_caster::validity_of(const column_view& column, std::size_t rows) {
  if (!column.may_have_nulls() && column.stored != storage::floats) return {};
  return make_bits(validity_, rows, [&](std::size_t row) { return !column.is_null(row); });
}

column_view column_caster::take(const column_view& column, std::span<const std::uint32_t> rows) {
  const auto take_bits = [&](bitmap from, byte_buffer& into) {
    if (from.bits == nullptr) return from;
    return make_bits(into, rows.size(), [&](std::size_t i) { return from[rows[i]]; });
  };
  column_view taken = column;
  if (column.is_dictionary()) {
    taken.codes = gathered(column.codes, column.code_width, column.code_width, rows, values_);
    taken.code_validity = take_bits(column.code_validity, validity_);
    return taken;
  }
  taken.validity = take_bits(column.validity, validity_);
  if (column.stored == storage::bits) {
    taken.values = take_bits({column.values, column.first_bit}, values_).bits;
    taken.first_bit = 0;
  } else if (column.stored == storage::offset_text) {
    std::ranges::transform(rows, room_for_items<bytes>(values_, rows.size()),
                           [&](std::size_t row) { return column.cell(row); });
    taken.stored = storage::pointed_text;
    taken.width = sizeof(bytes);
    taken.values = values_.data();
  } else {
    if (column.stored == storage::spanned_text) taken.width = sizeof(field_span);
    taken.values = gathered(column.values, column.width, taken.width, rows, values_);
  }
  return taken;
}

column_view column_caster::flatten(const column_view& column, std::size_t rows) {
  const bool is_flat_text = column.stored == storage::offset_text ||
                            column.stored == storage::fixed_text ||
                            column.stored == storage::spanned_text;
  if (!column.is_dictionary() && (is_flat_text || !is_text(column.stored))) return column;
  if (is_text(column.stored)) return to_text(column, rows, value_printer(column_type("z"), {}));
  return look_up(column, rows);
}

column_view column_caster::look_up(const column_view& column, std::size_t rows) {
  if (!column.is_dictionary()) return column;
  const bool has_nulls = column.may_have_nulls();
  if (!has_nulls && column.code_width == sizeof(std::uint32_t) &&
      reinterpret_cast<std::uintptr_t>(column.codes) % sizeof(std::uint32_t) == 0)
    return take(column.dictionary(), {reinterpret_cast<const std::uint32_t*>(column.codes), rows});
  if (column.dictionary_size == 0) return {};
  places_.resize(rows);
  for (std::size_t row = 0; row < rows; ++row)
    places_[row] = column.code_validity[row] ? static_cast<std::uint32_t>(column.place_of(row)) : 0;
  column_view flat = take(column.dictionary(), places_);
  if (!has_nulls) return flat;
  flat.validity = validity_of(column, rows);
  if (flat.stored == storage::spanned_text)
    for (std::size_t row = 0; row < rows; ++row)
      if (!flat.validity[row]) std::memset(values_.data() + row * flat.width, 0, flat.width);
  return flat;
}

column_view column_caster::to_text(const column_view& column, std::size_t rows,
                                   const value_printer& printer) {
  auto* const spans = room_for_items<field_span>(values_, rows);
  text_.clear();
  for (std::size_t row = 0; row < rows; ++row) {
    spans[row].begin = static_cast<std::uint32_t>(text_.size());
    if (!column.is_null(row)) printer.append(column, row, text_);
    spans[row].end = static_cast<std::uint32_t>(text_.size());
    if (text_.size() > std::numeric_limits<std::int32_t>::max())
      throw input_error({}, "a few rows hold over 2 GiB of text", "Give them in smaller batches.");
  }
  std::fill_n(text_.room_for(text_padding), text_padding, '\0');
  column_view made = spanned_texts(spans, text_.view());
  made.validity = validity_of(column, rows);
  return made;
}

column_view column_caster::to_local_time(const column_view& column, std::size_t rows,
                                         std::int64_t units_per_second, const zone_offsets& zone) {
  auto* const local = room_for_items<std::int64_t>(values_, rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::int64_t utc = column.is_null(row) ? 0 : column.ordinal(row);
    const std::int64_t ahead =
        60 * units_per_second * zone.minutes_at(divide_down(utc, units_per_second).quotient);
    if (__builtin_add_overflow(utc, ahead, &local[row])) local[row] = utc;
  }
  return {.stored = storage::signed_integers,
          .width = sizeof *local,
          .values = values_.data(),
          .validity = validity_of(column, rows)};
}

std::pair<column_view, std::size_t> column_caster::to_words(const column_view& column,
                                                            std::size_t rows) {
  values_.clear();
  for (std::size_t row = 0; row < rows; ++row) {
    if (column.is_null(row)) continue;
    const bytes line = column.cell(row);
    for (const char* next = line.begin();;) {
      const char* start = std::find_if_not(next, line.end(), is_white_space);
      if (start == line.end()) break;
      next = std::find_if(start, line.end(), is_white_space);
      ::new (values_.extend(sizeof(bytes))) bytes(start, static_cast<std::size_t>(next - start));
    }
  }
  return {{.stored = storage::pointed_text, .width = sizeof(bytes), .values = values_.data()},
          values_.size() / sizeof(bytes)};
}

}  // namespace twinfold::detail
