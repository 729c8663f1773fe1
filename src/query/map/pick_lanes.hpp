// An aggregate that picks one cell: the first or last, or the least or greatest text or date.
//
//     | rank | size and form | text, zero-padded to a fixed number of words |
//
// The lowest rank wins, and among equals the text decides. A text that is too long for its lanes
// goes into a key instead, and is chosen when the group is read.
#pragma once
#include <cstdint>

#include "query/map/cells.hpp"
#include "query/map/sortable_number.hpp"

namespace twinfold::detail {

/// A cell that stands for a pick.
struct candidate {
  word rank = 0;
  bytes cell = {};
  const fixed_point* number = nullptr;  ///< Where set, the text is its `sortable_number`.

  TWINFOLD_HOST_DEVICE std::size_t size() const {
    return number != nullptr ? sortable_number(*number, cell).size() : cell.size();
  }
  TWINFOLD_HOST_DEVICE void operator()(auto& append) const {
    if (number != nullptr)
      sortable_number(*number, cell)(append);
    else
      append(cell);
  }
};

struct pick_lanes {
  static constexpr word present = 1, is_number = 2, is_in_key = 4;
  static constexpr int form_bits = 3;
  static constexpr std::uint32_t head_words = 2;

  std::uint32_t first_lane = 0;
  std::uint32_t text_words = 0;
  bool prefers_greater_text = false;

  TWINFOLD_HOST_DEVICE std::uint32_t size() const { return head_words + text_words; }
  TWINFOLD_HOST_DEVICE bool fits(std::size_t size) const {
    return size <= sizeof(word) * text_words;
  }

  TWINFOLD_HOST_DEVICE void write_none(word* value) const {
    value[first_lane] = ~word{0};
    for (std::uint32_t i = 1; i < size(); ++i) value[first_lane + i] = 0;
  }

  /// After `write_none`. `text` gives its bytes to a function, and must fit.
  TWINFOLD_HOST_DEVICE void write(word* value, word rank, word form, const auto& text) const {
    text_writer append{value + first_lane + head_words};
    text(append);
    value[first_lane] = rank;
    value[first_lane + 1] = append.size << form_bits | form | present;
  }

  /// After `write_none`, for a text that is the last cell of the key.
  TWINFOLD_HOST_DEVICE void write_in_key(word* value, word rank, word form) const {
    write(value, rank, form | is_in_key, [](auto& /*append*/) {});
  }

  TWINFOLD_HOST_DEVICE void combine(word* into, const word* from) const {
    into += first_lane;
    from += first_lane;
    if (from[0] > into[0] || from[1] == 0) return;
    if (from[0] == into[0] && into[1] != 0 && !has_better_text(from, into)) return;
    for (std::uint32_t i = 0; i < size(); ++i) into[i] = from[i];
  }

 private:
  struct text_writer {
    word* out;
    word size = 0;

    TWINFOLD_HOST_DEVICE void operator()(char byte) {
      out[size / 8] |= word{static_cast<unsigned char>(byte)} << (size % 8 * 8);
      ++size;
    }
    /// Must be the only piece, and lie in a batch's text, since this reads past its end.
    TWINFOLD_HOST_DEVICE void operator()(bytes whole) {
      for (size = 0; size < whole.size(); size += 8) out[size / 8] = load_word(whole.data() + size);
      if (size != whole.size()) out[size / 8 - 1] &= ~word{0} >> 8 * (size - whole.size());
      size = whole.size();
    }
  };

  TWINFOLD_HOST_DEVICE bool has_better_text(const word* offered, const word* held) const {
    for (std::uint32_t i = head_words; i < size(); ++i) {
      if (offered[i] == held[i]) continue;
      const word first_byte = word{0xFF} << (lowest_set_bit(offered[i] ^ held[i]) & ~7U);
      return ((offered[i] & first_byte) > (held[i] & first_byte)) == prefers_greater_text;
    }
    return (offered[1] > held[1]) == prefers_greater_text;
  }
};

struct alignas(32) pick {  // As a size, that saves a division for each row.
  enum class ranking : std::uint8_t { first, last, earliest, latest, text };
  enum class outcome { found, missing, no_date };

  ranking ranked = ranking::text;
  cell_place place = {};
  pick_lanes lanes = {};

  /// `number` is the cell as that, where its place is among the numbers.
  TWINFOLD_HOST_DEVICE outcome find(bytes cell, const fixed_point* number, record_position position,
                                    const cell_rules& rules, candidate& found) const {
    found = {.cell = cell};
    if (number != nullptr && number->scale <= fixed_point::too_long) found.number = number;
    if (found.number == nullptr && rules.is_missing(found.cell)) return outcome::missing;
    if (ranked == ranking::first || ranked == ranking::last) {
      found.rank = ranked == ranking::first ? position.bits() : ~position.bits();
    } else if (ranked != ranking::text) {
      date_time date;
      if (!rules.read(found.cell, date)) return outcome::no_date;
      found.rank = ranked == ranking::earliest ? date.ticks() : ~date.ticks();
    }
    return outcome::found;
  }

  /// Returns false where the cell is no date, or is too long and must go into a key.
  TWINFOLD_HOST_DEVICE __attribute__((noinline)) bool write(word* value, bytes cell,
                                                            const fixed_point* number,
                                                            record_position position,
                                                            const cell_rules& rules) const {
    lanes.write_none(value);
    candidate found;
    if (const outcome result = find(cell, number, position, rules, found); result != outcome::found)
      return result == outcome::missing;
    if (found.number == nullptr) {
      if (!lanes.fits(found.cell.size())) return false;
      lanes.write(value, found.rank, 0, [&](auto& append) { append(found.cell); });
    } else {
      const sortable_number sortable(*found.number, found.cell);
      if (!lanes.fits(sortable.size())) return false;
      lanes.write(value, found.rank, pick_lanes::is_number, sortable);
    }
    return true;
  }
};

}  // namespace twinfold::detail
