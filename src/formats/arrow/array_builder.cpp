#include "formats/arrow/array_builder.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "columns/normalised_key.hpp"
#include "columns/number_forms.hpp"
#include "core/text.hpp"

namespace twinfold::arrow {

using namespace detail;

array_builder::array_builder(column_type type, std::size_t rows)
    : type_(std::move(type)), capacity_(rows) {
  const bool is_bits = type_.stored == storage::bits;
  const std::size_t size = is_bits ? rows / 8 + 1 : (rows + 1) * type_.width + sizeof(word);
  made_->values = std::make_unique_for_overwrite<char[]>(size);
  std::memset(made_->values.get(), 0, is_bits ? size : type_.width);
  made_->text.room_for(0);  // Readers refuse a null pointer, even to nothing.
}

void array_builder::set_null(std::size_t row) {
  if (nulls_++ == 0) made_->validity.assign(capacity_ / 8 + 1, 0xFF);
  made_->validity[(size_ + row) / 8] &= static_cast<std::uint8_t>(~(1U << (size_ + row) % 8));
}

void array_builder::append(const column_view& column, std::size_t rows) {
  if (column.stored == storage::exact_numbers) {
    append_exact(column, rows);
  } else {
    for (std::size_t row = 0; column.may_have_nulls() && row < rows; ++row)
      if (column.is_null(row)) set_null(row);
    type_.is_text() ? append_texts(column, rows) : append_fixed(column, rows);
  }
  size_ += rows;
}

void array_builder::append_places(const column_view& column, std::size_t rows,
                                  const categories& known) {
  for (std::size_t row = 0; row < rows; ++row) {
    const word place = column.is_null(row) ? 0 : known.find(column, row).value();
    if (column.is_null(row)) set_null(row);
    std::memcpy(value_at(row), &place, sizeof place);  // The next overwrites the excess.
  }
  size_ += rows;
}

void array_builder::append_fixed(const column_view& column, std::size_t rows) {
  if (type_.stored == storage::nulls || rows == 0) return;
  if (type_.stored != storage::bits)
    return void(std::memcpy(value_at(0), column.values, rows * type_.width));
  for (std::size_t row = 0; row < rows; ++row)
    if (!column.is_null(row) && column.ordinal(row) != 0)
      made_->values[(size_ + row) / 8] |= static_cast<char>(1 << (size_ + row) % 8);
}

void array_builder::check_utf8(const column_view& column, std::size_t rows) const {
  for (std::size_t row = 0; row < rows; ++row)
    if (!is_utf8(column.cell(row))) throw refusal{row};
}

// The column is pointed text, in which a null is empty.
void array_builder::append_texts(const column_view& column, std::size_t rows) {
  const std::span cells(reinterpret_cast<const bytes*>(column.values), rows);
  char* out = value_at(type_.stored == storage::offset_text ? 1 : 0);
  const std::size_t width = type_.width;
  if (type_.stored == storage::fixed_text) {
    for (std::size_t row = 0; row < rows; ++row, out += width) {
      if (cells[row].size() != width && !column.is_null(row)) throw refusal{row};
      std::fill(std::ranges::copy(cells[row], out).out, out + width, '\0');
    }
    return;
  }

  const bool has_views = type_.stored == storage::viewed_text;
  std::size_t size = 0;
  for (const bytes cell : cells)
    size += has_views && cell.size() <= column_view::longest_in_view ? 0 : cell.size();
  byte_buffer& text = made_->text;
  if (width != sizeof(word) && text.size() + size > std::numeric_limits<std::int32_t>::max())
    throw refusal{0, true};
  char* const added = text.room_for(size);
  vector_writer write{added};
  word high_bits = 0;
  for (const bytes cell : cells) {
    auto offset = static_cast<word>(write.out - text.data());
    if (has_views && cell.size() <= column_view::longest_in_view) {
      const word view[] = {cell.size(), 0};
      std::memcpy(out, view, sizeof view);
      vector_writer{out + 4}(cell);
    } else if (has_views) {
      const word view[] = {word{load_as<std::uint32_t>(cell.data())} << 32 | cell.size(),
                           offset << 32};
      std::memcpy(out, view, sizeof view);
      write(cell);
    } else {
      write(cell);
      offset += cell.size();
      std::memcpy(out, &offset, sizeof offset);  // The next overwrites the excess.
    }
    out += width;
  }
  text.keep_to(write.out);
  std::memset(write.out, 0, sizeof(word));
  for (const char* view = value_at(0); has_views && view != out; view += width)
    if (load_as<std::uint32_t>(view) <= column_view::longest_in_view)
      high_bits |= load_word(view) | load_word(view + 8);
  for (std::size_t at = 0; at < size; at += sizeof(word)) high_bits |= load_word(added + at);
  if (type_.is_utf8 && (high_bits & in_every_byte(0x80)) != 0) check_utf8(column, rows);
}

void array_builder::append_exact(const column_view& column, std::size_t rows) {
  const auto* const cells = reinterpret_cast<const fixed_point*>(column.values);
  for (std::size_t row = 0; row < rows; ++row) {
    const fixed_point& cell = cells[row];
    int128 units = 0;
    if (cell.scale == fixed_point::missing) {
      set_null(row);
      std::memset(value_at(row), 0, type_.width);
    } else if (type_.stored == storage::signed_integers) {
      std::memcpy(value_at(row), &cell.low, sizeof cell.low);
    } else if (type_.stored == storage::floats && cell.scale != result_scale::text) {
      const double value = to_double(cell, column.text);
      std::memcpy(value_at(row), &value, sizeof value);
      has_rounded_integers_ |= rounds_integer(cell, value);
    } else if (cell.scale < infinite_scale && to_units(cell, -type_.places, units)) {
      std::memcpy(value_at(row), &units, sizeof units);
    } else {
      throw refusal{row};
    }
  }
}

array array_builder::finish() && {
  made_->text_size = static_cast<std::int64_t>(made_->text.size());
  array made{.length = size_, .null_count = nulls_, .owner = made_};
  if (type_.stored != storage::nulls)
    made.buffers = {nulls_ != 0 ? made_->validity.data() : nullptr, made_->values.get()};
  if (type_.stored == storage::offset_text || type_.stored == storage::viewed_text)
    made.buffers.push_back(made_->text.data());
  if (type_.stored == storage::viewed_text) made.buffers.push_back(&made_->text_size);
  return made;
}

}  // namespace twinfold::arrow
