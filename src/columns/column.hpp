// A view of one column in Arrow's layout, in the memory of either device, and its values one at a
// time. Loops that must be fast switch on the storage once; see cpu/readers.hpp.
#pragma once
#include <cstddef>
#include <cstdint>
#include <string>

#include "columns/floats.hpp"
#include "columns/read_number.hpp"
#include "twinfold/core/bytes.hpp"
#include "twinfold/io/row.hpp"

namespace twinfold::detail {

/// How values lie in their buffers.
enum class storage : std::uint8_t {
  other,  ///< Lists, structs and all else that is not read.
  nulls,
  bits,
  signed_integers,
  unsigned_integers,
  floats,
  decimals,
  exact_numbers,  ///< The `fixed_point` cells of a result; see result_cell.hpp.
  offset_text,
  viewed_text,
  fixed_text,
  spanned_text,  ///< Each a `field_span` in `text`, which is padded. A null's is empty.
  pointed_text,  ///< Each a `bytes`.
};

TWINFOLD_HOST_DEVICE constexpr bool is_text(storage stored) {
  return stored >= storage::offset_text;
}

/// Arrow asks for no alignment on the host, and a GPU's arrays always have it.
template <class T>
TWINFOLD_HOST_DEVICE T load_as(const char* place) {
#ifdef __CUDA_ARCH__
  return *reinterpret_cast<const T*>(place);
#else
  return copy_object<T>(place);
#endif
}

TWINFOLD_HOST_DEVICE inline std::int64_t load_signed(const char* place, std::size_t width) {
  if (width == 8) return load_as<std::int64_t>(place);
  if (width == 4) return load_as<std::int32_t>(place);
  return width == 2 ? load_as<std::int16_t>(place) : load_as<std::int8_t>(place);
}

TWINFOLD_HOST_DEVICE inline word load_unsigned(const char* place, std::size_t width) {
  return static_cast<word>(load_signed(place, width)) & ~word{0} >> (64 - 8 * width);
}

/// The lowest bit comes first. With no `bits`, all are set.
struct bitmap {
  const char* bits = nullptr;
  std::size_t offset = 0;

  TWINFOLD_HOST_DEVICE bool operator[](std::size_t index) const {
    return bits == nullptr || (bits[(offset + index) / 8] >> (offset + index) % 8 & 1) != 0;
  }
};

struct column_view {
  static constexpr std::size_t longest_in_view = 12;

  storage stored = storage::nulls;
  std::int32_t scale = 0;  ///< The power of ten that a decimal's units count.
  std::size_t width = 0;   ///< The bytes from one value, offset, view or span to the next.
  const char* values = nullptr;
  std::size_t first_bit = 0;  ///< For `storage::bits`.
  bitmap validity = {};

  const char* text = nullptr;
  const char* text_end = nullptr;        ///< How far `text` may be read, for offsets.
  const char* const* buffers = nullptr;  ///< For views.

  // How spanned text is read as numbers. The markers are as for `is_among_markers`.
  number_style style = {};
  bytes missing_markers = {};

  /// With codes, all of the above describes a dictionary, and each row has a place in that.
  const char* codes = nullptr;
  std::size_t code_width = 0;
  bitmap code_validity = {};
  std::size_t dictionary_size = 0;
  std::uint64_t dictionary_id = 0;  ///< Differs where the dictionaries may.

  TWINFOLD_HOST_DEVICE bool is_dictionary() const { return codes != nullptr; }
  TWINFOLD_HOST_DEVICE bool may_have_nulls() const {
    return validity.bits != nullptr || code_validity.bits != nullptr || stored == storage::nulls;
  }
  TWINFOLD_HOST_DEVICE bool is_integer() const {
    return stored >= storage::bits && stored <= storage::unsigned_integers;
  }

  /// The rows from `first` on.
  column_view from(std::size_t first) const {
    column_view rest = *this;
    if (is_dictionary()) {
      rest.codes += first * code_width;
      rest.code_validity.offset += first;
    } else {
      rest.values += first * width;
      rest.first_bit += first;
      rest.validity.offset += first;
    }
    return rest;
  }
  column_view dictionary() const {
    column_view plain = *this;
    plain.codes = nullptr;
    plain.code_validity = {};
    return plain;
  }

  TWINFOLD_HOST_DEVICE std::size_t place_of(std::size_t row) const {
    return is_dictionary() ? load_unsigned(codes + row * code_width, code_width) : row;
  }
  TWINFOLD_HOST_DEVICE bool has_wrong_code(std::size_t row) const {
    return is_dictionary() && code_validity[row] && place_of(row) >= dictionary_size;
  }
  /// NaN is null too. The calls below are for rows that are not.
  TWINFOLD_HOST_DEVICE bool is_null(std::size_t row) const {
    if (stored == storage::nulls || !code_validity[row] || !validity[place_of(row)]) return true;
    if (stored != storage::floats) return false;
    return magnitude_of(ordinal(row)) > ordinal_of_infinity(width);
  }
  TWINFOLD_HOST_DEVICE static word ordinal_of_infinity(std::size_t width) {
    return width == 8 ? word{0x7FF} << 52 : width == 4 ? 0xFF << 23 : 0x1F << 10;
  }

  /// An integer that is equal for equal values and rises with them, for any type of up to eight
  /// bytes. An unsigned one of eight is its own bits.
  TWINFOLD_HOST_DEVICE std::int64_t ordinal(std::size_t row) const {
    const std::size_t place = place_of(row);
    if (stored == storage::bits) return bitmap{values, first_bit}[place] ? 1 : 0;
    const char* value = values + place * width;
    if (stored == storage::unsigned_integers)
      return static_cast<std::int64_t>(load_unsigned(value, width));
    const std::int64_t bits = load_signed(value, width);
    return stored == storage::floats ? flip_sign_form(bits, width) : bits;
  }
  /// From sign and magnitude to two's complement, or back.
  TWINFOLD_HOST_DEVICE static std::int64_t flip_sign_form(std::int64_t bits, std::size_t width) {
    return bits >= 0
               ? bits
               : static_cast<std::int64_t>((~word{0} << (8 * width - 1)) - static_cast<word>(bits));
  }

  /// For integers and decimals of any width.
  TWINFOLD_HOST_DEVICE wide_integer<4> units(std::size_t row) const {
    if (width <= sizeof(word))
      return wide_integer<4>::of(stored == storage::unsigned_integers
                                     ? int128{static_cast<word>(ordinal(row))}
                                     : int128{ordinal(row)});
    wide_integer<4> value;
    const char* first = values + place_of(row) * width;
    for (std::size_t i = 0; i < 4; ++i)
      value.words[i] =
          8 * i < width ? load_as<word>(first + 8 * i) : 0 - (value.words[i - 1] >> 63);
    return value;
  }

  TWINFOLD_HOST_DEVICE static fixed_point float_of_ordinal(std::int64_t ordinal,
                                                           std::size_t width) {
    const std::int64_t bits = flip_sign_form(ordinal, width);
    if (width == 8) return decimal_of(same_bits<double>(bits));
    return decimal_of(
        width == 4 ? same_bits<float>(static_cast<std::int32_t>(bits))
                   : static_cast<float>(same_bits<float16>(static_cast<std::int16_t>(bits))));
  }

  /// For any numbers but decimals of over 38 digits, and for spanned text, which may hold none.
  TWINFOLD_HOST_DEVICE fixed_point number(std::size_t row) const {
    if (stored == storage::spanned_text) return number_in_text(cell(row));
    if (stored == storage::floats) return float_of_ordinal(ordinal(row), width);
    if (stored == storage::exact_numbers) return load_as<fixed_point>(values + row * width);
    return fixed_point_at(units(row).low_words(), scale);
  }

  /// What `long_number_in` needs beside the row's number.
  TWINFOLD_HOST_DEVICE bytes text_of_number(std::size_t row) const {
    return is_text(stored) ? cell(row) : bytes(text, 0);
  }

  TWINFOLD_HOST_DEVICE __attribute__((noinline)) fixed_point number_in_text(bytes cell) const {
    if (is_among_markers(cell, missing_markers)) return missing_number();
    const fixed_point number = read_fixed_point(cell, style);
    const int infinite = number.scale == fixed_point::invalid ? sign_of_infinity(cell) : 0;
    return infinite != 0 ? infinity(infinite < 0) : number;
  }

  /// A view is a size, and then up to 12 bytes, or else a prefix, a buffer and an offset.
  TWINFOLD_HOST_DEVICE bytes viewed(const char* view) const {
    const auto size = load_as<std::uint32_t>(view);
    if (size <= longest_in_view) return {view + 4, size};
    return {buffers[load_as<std::uint32_t>(view + 8)] + load_as<std::uint32_t>(view + 12), size};
  }

  TWINFOLD_HOST_DEVICE bytes cell(std::size_t row) const {
    const char* value = values + place_of(row) * width;
    switch (stored) {
      case storage::spanned_text: {
        const auto [begin, end] = load_as<field_span>(value);
        return {text + begin, end - begin};
      }
      case storage::offset_text: {
        const std::int64_t begin = load_signed(value, width);
        return {text + begin, static_cast<std::size_t>(load_signed(value + width, width) - begin)};
      }
      case storage::viewed_text: return viewed(value);
      case storage::pointed_text: return load_as<bytes>(value);
      default: return {value, width};
    }
  }
};

/// `text` must be padded.
inline column_view spanned_texts(const field_span* spans, std::string_view text) {
  return {.stored = storage::spanned_text,
          .width = sizeof(field_span),
          .values = reinterpret_cast<const char*>(spans),
          .text = text.data(),
          .text_end = text.data() + text.size()};
}

/// Rows of the columns that a job has asked for.
struct column_batch {
  /// The most that a core works on at a time, so that all its vectors stay in the cache.
  static constexpr std::size_t most_rows = 1024;

  std::size_t rows = 0;
  const column_view* columns = nullptr;
  std::size_t column_count = 0;
  /// Each row's place in the input. Without them, the rows count up from `first_position`.
  const word* positions = nullptr;
  word first_position = 0;

  TWINFOLD_HOST_DEVICE word position(std::size_t row) const {
    return positions != nullptr ? positions[row] : first_position + row;
  }
};

/// What a job throws for a value that it cannot accept. The batch's source words the message.
struct column_fault {
  std::size_t row;
  std::size_t column;
  std::string cause;
  std::string remedy;
};

}  // namespace twinfold::detail
