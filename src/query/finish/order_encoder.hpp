// The normalised key of a result's row, on either device: the columns of `--sort`, and then the
// group's other keys.
#pragma once
#include "columns/numeric_text.hpp"
#include "columns/result_cell.hpp"
#include "query/expr/group_key.hpp"

namespace twinfold::detail {

enum class key_ordering : std::uint8_t {
  typed,
  by_bytes,
  /// For text whose cells are all numbers or missing. Ties go by bytes.
  by_numbers,
};

struct sort_term {
  std::uint32_t column = 0;  ///< Of the result.
  bool descending = false;
  bool is_count = false;
};

/// An aggregate's cell, and the text of its column.
struct cell_with_text {
  fixed_point cell;
  const char* text;
};

/// Flips the bits of all that it is given, or none.
template <class Writer>
struct flipping_writer {
  Writer* write;
  word flip;

  TWINFOLD_HOST_DEVICE void operator()(char byte) { (*write)(static_cast<char>(byte ^ flip)); }
  TWINFOLD_HOST_DEVICE void operator()(word piece, unsigned count) {
    (*write)(piece ^ flip, count);
  }
  TWINFOLD_HOST_DEVICE void operator()(bytes piece) {
    for (const char byte : piece) (*this)(byte);
  }
};

struct order_encoder {
  side_data<key_ordering> keys = {};
  side_data<sort_term> terms = {};
  side_data<char> missing_markers = {};

  /// cell_of(aggregate) gives a `cell_with_text`. The group key and each term take up to
  /// `longest_for` the bytes that they have.
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void write(bytes group_key, auto&& cell_of,
                                                         auto& out) const {
    for (const sort_term& term : terms) {
      flipping_writer<std::remove_reference_t<decltype(out)>> flipped{&out,
                                                                      0 - word{term.descending}};
      if (term.column < keys.size())
        write_sorted_key(group_key, term.column, flipped);
      else if (const cell_with_text found = cell_of(term.column - keys.size()); term.is_count)
        write_integer(found.cell.low, false, flipped);
      else
        write_cell(found, flipped);
    }
    key_reader reader{group_key.data()};
    for (std::size_t column = 0; column < keys.size(); ++column) {
      bool is_written = false;
      for (const sort_term& term : terms) is_written |= term.column == column;
      is_written ? void(reader.take(keys[column] != key_ordering::typed))
                 : write_key(reader, keys[column], out);
    }
  }
  /// The same on the host for no terms, up to the key that passes `enough` bytes.
  TWINFOLD_DETAIL_INLINE void write_keys(bytes group_key, std::size_t enough, auto& out) const {
    key_reader reader{group_key.data()};
    for (const char* const start = out.out; const key_ordering ordering : keys) {
      write_key(reader, ordering, out);
      if (static_cast<std::size_t>(out.out - start) > enough) return;
    }
  }

  TWINFOLD_HOST_DEVICE std::size_t longest_for(std::size_t size) const {
    return 3 * size + 6 * keys.size() + 40;
  }

  TWINFOLD_HOST_DEVICE bytes markers() const {
    return {missing_markers.data(), missing_markers.size()};
  }

 private:
  /// A missing value comes last in either direction, so this is never flipped.
  static constexpr char missing_mark = '\xFF';

  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void write_key(key_reader& reader,
                                                             key_ordering ordering,
                                                             auto& out) const {
    if (ordering == key_ordering::typed) {
      const bytes marked = reader.take_integer();
      if (marked.size() > sizeof(word)) return out(marked);
      return out(load_word(marked.data()), static_cast<unsigned>(marked.size()));
    }
    const bool is_null = reader.is_null(true);
    const bytes cell = reader.take_text();
    if (ordering == key_ordering::by_numbers) write_numeric_text(cell, markers(), out);
    if (cell.empty() && !is_null) out('\1');  // After a null, and before all other text.
    write_text(cell, out);
  }

  TWINFOLD_HOST_DEVICE void write_sorted_key(bytes group_key, std::size_t column,
                                             auto& flipped) const {
    key_reader reader{group_key.data()};
    for (std::size_t i = 0; i < column; ++i) reader.take(keys[i] != key_ordering::typed);
    bool is_missing = keys[column] == key_ordering::typed && reader.is_null(false);
    if (byte_counter unused; keys[column] == key_ordering::by_numbers)
      is_missing = !write_numeric_text(key_reader(reader).take_text(), markers(), unused);
    (*flipped.write)(is_missing ? missing_mark : '\0');
    write_key(reader, keys[column], flipped);
  }

  /// A column of doubles has other numbers only where those are too large for one.
  TWINFOLD_HOST_DEVICE static void write_cell(const cell_with_text& found, auto& flipped) {
    enum : char { negative_number = 1, double_number, other_number, date, text };
    const auto [cell, column_text] = found;
    if (cell.scale == fixed_point::missing) return (*flipped.write)(missing_mark);
    if (cell.scale == result_scale::binary) {
      flipped(char{double_number});
      const std::int64_t ordinal =
          column_view::flip_sign_form(static_cast<std::int64_t>(cell.low), sizeof(word));
      flipped(swap_bytes(static_cast<word>(ordinal) ^ word{1} << 63), sizeof(word));
    } else if (cell.scale == result_scale::date) {
      flipped(char{date});
      flipped(swap_bytes(cell.high), sizeof(word));
    } else if (cell.scale == result_scale::text) {
      flipped(char{text});
      write_text(text_of(cell, column_text), flipped);
    } else {
      const bool is_negative =
          cell.scale == fixed_point::too_long ? cell.high >> 32 != 0 : cell.units() < 0;
      flipped(char{is_negative ? negative_number : other_number});
      sortable_number(cell, {column_text, 0})(flipped);
    }
  }
};

}  // namespace twinfold::detail
