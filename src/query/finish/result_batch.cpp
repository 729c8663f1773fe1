#include "query/finish/result_batch.hpp"

#include <cstring>

#include "core/text.hpp"
#include "query/bind/date_formats.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

/// The bytes that a value takes here. Flags get one each, and places four.
std::size_t value_width(const output_column& column) {
  return column.source.is_ordered ? sizeof(std::uint32_t)
                                  : std::max(column.source.values.width, std::size_t{1});
}

/// A normalised integer of any length.
wide_integer<4> read_wide_integer(bytes marked) {
  wide_integer<4> value = wide_integer<4>::of(integer_mark::is_negative(marked[0]) ? -1 : 0);
  std::reverse_copy(marked.begin() + 1, marked.end(), reinterpret_cast<char*>(value.words));
  return value;
}

void store_low_bytes(word value, std::size_t width, char* out) {
  if (width == 4) return void(std::memcpy(out, &value, 4));
  std::memcpy(out, &value, sizeof value);  // The next value overwrites the excess.
}

}  // namespace

void result_batch::column_buffers::start(std::size_t rows, std::size_t width) {
  values.resize(rows * width / sizeof(word) + 2);
  texts.resize(width == 0 ? rows : 0);
  validity.assign(rows / 64 + 1, ~word{0});
  has_nulls = false;
}

column_view result_batch::column_buffers::as_texts() const {
  return {.stored = storage::pointed_text,
          .width = sizeof(bytes),
          .values = reinterpret_cast<const char*>(texts.data()),
          .validity = bits()};
}

column_view result_batch::column_buffers::as_typed(const output_column& column) const {
  if (column.source.is_ordered) {
    column_view view = column.dictionary->values();
    view.codes = reinterpret_cast<const char*>(values.data());
    view.code_width = value_width(column);
    view.code_validity = bits();
    view.dictionary_size = column.dictionary->size();
    return view;
  }
  column_view view = column.source.values.view_of(values.data());
  if (view.stored == storage::bits) view.stored = storage::unsigned_integers;
  view.width = value_width(column);
  view.validity = bits();
  return view;
}

column_view result_batch::read_keys(std::size_t index, const finished_groups& groups) {
  column_buffers& out = buffers_[index];
  const std::size_t rows = readers_.size();
  key_reader* const readers = readers_.data();
  if (query_.keys()[index].is_text) {
    out.start(rows, 0);
    bytes* const texts = out.texts.data();
    for (std::size_t row = 0; row < rows; ++row) {
      const bool is_null = readers[row].is_null(true);
      texts[row] = readers[row].take_text();
      if (!is_null) [[likely]]
        continue;
      static constexpr char padded_label[2 * sizeof(byte_vector)] = "Total";
      static_assert(total_label == padded_label);
      if (columns_[index].has_totals && row_place::in(groups.cells.back()[row]).level == index)
        texts[row] = padded_label;
      else
        out.set_null(row);
    }
    return out.as_texts();
  }

  const output_column& column = columns_[index];
  const std::size_t width = value_width(column);
  const bool is_float = column.source.values.stored == storage::floats && !column.source.is_ordered;
  out.start(rows, width);
  char* value = reinterpret_cast<char*>(out.values.data());
  for (std::size_t row = 0; row < rows; ++row, value += width) {
    if (readers[row].is_null(false)) [[unlikely]]
      out.set_null(row);
    const bytes marked = readers[row].take_integer();
    if (width > sizeof(word)) {
      std::memcpy(value, read_wide_integer(marked).words, width);
    } else {
      const auto ordinal = static_cast<std::int64_t>(read_integer(marked.data()));
      store_low_bytes(
          static_cast<word>(is_float ? column_view::flip_sign_form(ordinal, width) : ordinal),
          width, value);
    }
  }
  return out.as_typed(column);
}

column_view result_batch::read_typed_cells(std::size_t index, std::span<const fixed_point> cells,
                                           cell_store& texts) {
  const output_column& column = columns_[index];
  column_buffers& out = buffers_[index];
  const std::size_t width = value_width(column);
  out.start(cells.size(), width);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    fixed_point cell = cells[row];
    int128 units = 0;
    if (cell.scale == result_scale::binary) cell = shortest_decimal(same_bits<double>(cell.low));
    if (cell.scale < infinite_scale) cell.scale += column.unit_shift;
    if (cell.scale == fixed_point::missing)
      out.set_null(row);
    else if (cell.scale >= infinite_scale || !to_units(texts.rounded(cell, 0), 0, units) ||
             units != static_cast<std::int64_t>(units))
      throw input_error({},
                        "the result's column " + quote_for_message(column.name) +
                            " holds a time or a duration that does not fit 64 bits",
                        "Cast the input's column to numbers.");
    store_low_bytes(static_cast<word>(units), width,
                    reinterpret_cast<char*>(out.values.data()) + row * width);
  }
  return out.as_typed(column);
}

column_view result_batch::read_text_cells(std::size_t index, std::span<const fixed_point> cells,
                                          const char* text) {
  column_buffers& out = buffers_[index];
  out.start(cells.size(), 0);
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (!has_text(cells[row])) out.set_null(row);
    out.texts[row] = has_text(cells[row]) ? text_of(cells[row], text) : bytes();
  }
  return out.as_texts();
}

void result_batch::spell_in_iso(std::span<fixed_point> cells, cell_store& texts) const {
  for (fixed_point& cell : cells) {
    if (cell.scale != result_scale::date) continue;
    const bytes written = text_of(cell, texts.text());
    if (date_time date;
        read_date(written, query_.rules().format(), date))  // It may be a time of day.
      cell = texts.add_text(iso_text(written, date));
  }
}

column_batch result_batch::assemble(finished_groups& groups) {
  const auto keys =
      static_cast<std::size_t>(std::ranges::count_if(columns_, &output_column::is_key));
  views_.clear();
  readers_.resize(groups.keys.size());
  std::ranges::transform(groups.keys, readers_.begin(),
                         [](bytes key) { return key_reader{key.data()}; });
  for (std::size_t index = 0; index < keys; ++index) views_.push_back(read_keys(index, groups));

  // All texts must have been made before any is pointed at.
  const std::span<const output_column> columns = columns_.subspan(keys);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].is_number) spell_in_iso(groups.cells[i], groups.texts);
    if (round_ && columns[i].is_number)
      for (fixed_point& cell : groups.cells[i]) cell = groups.texts.rounded(cell, *round_);
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::vector<fixed_point>& cells = groups.cells[i];
    if (columns[i].is_number)
      views_.push_back({.stored = storage::exact_numbers,
                        .width = sizeof(fixed_point),
                        .values = reinterpret_cast<const char*>(cells.data()),
                        .text = groups.texts.text()});
    else if (columns[i].source.values.is_text() && !columns[i].source.is_ordered)
      views_.push_back(read_text_cells(keys + i, cells, groups.texts.text()));
    else
      views_.push_back(read_typed_cells(keys + i, cells, groups.texts));
  }
  return {readers_.size(), views_.data(), views_.size()};
}

}  // namespace twinfold::detail
