// Arg-min and arg-max: the first or last value, or the least or greatest text or date. The state is
//
//     | rank | size and form | a number, or a text in a fixed number of words |
//
// The lowest rank wins, and among equals the text decides. A value that does not fit leaves its
// start there, which still turns most rivals away, and goes whole into an attachment.
#pragma once
#include "query/aggregates/aggregate.hpp"
#include "query/expr/cell_rules.hpp"

namespace twinfold::detail {

struct candidate {
  word rank = 0;
  bytes text = {};
  fixed_point number = {.scale = fixed_point::invalid};  ///< In place of the text, where valid.

  TWINFOLD_HOST_DEVICE bool is_number() const { return number.scale <= fixed_point::too_long; }
};

struct pick_aggregate {
  static constexpr column_role role = column_role::value;
  enum class ranking : std::uint8_t { first, last, earliest, latest, least, greatest };
  enum class shown : std::uint8_t { text, number, date, clock };  ///< A stray text stays as it is.
  enum class outcome { found, missing, no_date };
  static constexpr std::uint32_t head_words = 2, number_words = 3;

  std::uint32_t column = 0;
  ranking ranked = ranking::first;
  shown shows = shown::text;
  std::uint32_t value_words = number_words;
  std::uint32_t offset = 0;

  TWINFOLD_HOST_DEVICE std::uint32_t words() const { return head_words + value_words; }
  TWINFOLD_HOST_DEVICE std::size_t capacity() const { return value_words * sizeof(word); }

  TWINFOLD_HOST_DEVICE outcome find(const column_view& values, std::size_t row, word position,
                                    const cell_rules& rules, candidate& found) const {
    if (values.is_null(row)) return outcome::missing;
    found = {.text = values.text_of_number(row)};
    if (shows == shown::number) found.number = values.number(row);
    if (!found.is_number() && rules.is_missing(values, row)) return outcome::missing;
    if (ranked <= ranking::last) {
      found.rank = rank_of(position);
    } else if (ranked <= ranking::latest) {
      date_time date;
      if (!rules.read(found.text, shows == shown::clock, date)) return outcome::no_date;
      found.rank = ranked == ranking::earliest ? date.ticks() : ~date.ticks();
    }
    return outcome::found;
  }

  TWINFOLD_HOST_DEVICE word rank_of(word position) const {
    return ranked == ranking::first ? position : ~position;
  }

  TWINFOLD_HOST_DEVICE bool fits(const candidate& value) const {
    return value.is_number() ? value.number.scale != fixed_point::too_long
                             : value.text.size() <= capacity();
  }

  /// Below 0 where `a` wins.
  TWINFOLD_HOST_DEVICE int compare(word rank_a, bytes a, word rank_b, bytes b) const {
    if (rank_a != rank_b) return rank_a < rank_b ? -1 : 1;
    const int side = compare_bytes(a, b);
    return ranked == ranking::latest || ranked == ranking::greatest ? -side : side;
  }

  // The calls below take the pick's own words of a state.

  TWINFOLD_HOST_DEVICE void clear(word* held) const {
    for (std::uint32_t i = 0; i < words(); ++i) held[i] = i == 0 ? ~word{0} : 0;
  }

  /// For a value that fits.
  TWINFOLD_HOST_DEVICE bool beats(const candidate& value, const word* held) const {
    return rival(value.rank, value.text.substr(0, capacity()), false, held) < 0;
  }

  /// Returns whether `value` may be the best so far.
  TWINFOLD_HOST_DEVICE bool offer(word* held, const candidate& value) const {
    const bytes start = value.text.substr(0, capacity());
    if (rival(value.rank, start, !fits(value), held) > 0) return false;
    held[0] = value.rank;
    held[1] = present | (fits(value) ? 0 : is_cut);
    if (value.is_number()) {
      held[1] |= holds_number;
      held[2] = value.number.low;
      held[3] = value.number.high;
      held[4] = static_cast<word>(value.number.scale);
    } else {
      held[1] |= start.size() << form_bits;
      if (!start.empty()) std::memcpy(held + head_words, start.data(), start.size());
    }
    return true;
  }

  TWINFOLD_HOST_DEVICE void merge(word* into, const word* from) const {
    if (from[1] == 0 || rival(from[0], text_in(from), (from[1] & is_cut) != 0, into) >= 0) return;
    for (std::uint32_t i = 0; i < words(); ++i) into[i] = from[i];
  }

  TWINFOLD_HOST_DEVICE static bool is_whole(const word* held) {
    return (held[1] & (present | is_cut)) == present;
  }
  TWINFOLD_HOST_DEVICE static candidate held_by(const word* held) {
    if ((held[1] & holds_number) == 0) return {held[0], text_in(held)};
    return {held[0], {}, {held[2], held[3], static_cast<std::int32_t>(held[4])}};
  }

  /// For a value that fits. `store` keeps a text, and gives its cell.
  TWINFOLD_HOST_DEVICE fixed_point cell_of(const candidate& value, const cell_rules& rules,
                                           auto&& store) const {
    if (value.is_number()) return value.number;
    fixed_point cell = store(value.text);
    if (date_time date; shows >= shown::date && rules.read(value.text, shows == shown::clock, date))
      cell = {cell.low, date.ticks(), result_scale::date};
    return cell;
  }

  fixed_point finish(const auto& group, cell_store& cells) const {
    const word* held = group.home_state().words + offset;
    const auto store = [&](bytes text) { return cells.add_text(text); };
    if (is_whole(held)) return cell_of(held_by(held), group.rules(), store);
    if (held[1] == 0) return missing_number();

    // A value that was cut has won, so the best is among the attachments.
    std::string best;
    word best_rank = 0;
    group.for_each_long_pick(offset, [&](word rank, bytes text) {
      if (!best.empty() && compare(rank, text, best_rank, best) >= 0) return;
      best = text;
      best_rank = rank;
    });
    return (held[1] & holds_number) != 0 ? cells.add_sortable(best)
                                         : cell_of({best_rank, best}, group.rules(), store);
  }

 private:
  static constexpr word present = 1, holds_number = 2, is_cut = 4;
  static constexpr int form_bits = 3;

  TWINFOLD_HOST_DEVICE static int compare_bytes(bytes a, bytes b) {
    for (std::size_t i = 0; i < a.size() && i < b.size(); ++i)
      if (a[i] != b[i]) return static_cast<unsigned char>(a[i]) - static_cast<unsigned char>(b[i]);
    return a.size() == b.size() ? 0 : a.size() < b.size() ? -1 : 1;
  }

  TWINFOLD_HOST_DEVICE static bytes text_in(const word* held) {
    return {reinterpret_cast<const char*>(held + head_words), held[1] >> form_bits};
  }

  /// `compare` with what is held. A text that was cut is greater than its start.
  TWINFOLD_HOST_DEVICE int rival(word rank, bytes start, bool was_cut, const word* held) const {
    if (held[1] == 0) return -1;
    const int side = compare(rank, start, held[0], text_in(held));
    return side != 0 ? side : compare(0, {"+", was_cut}, 0, {"+", (held[1] & is_cut) != 0});
  }
};

}  // namespace twinfold::detail
