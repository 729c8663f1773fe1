// A row's group key: its key cells end to end, as bytes that are equal just for the rows of one
// group. Tables, partitions and ranks know a group by nothing else.
//
// A text is its size and its bytes. Any other value is its `ordinal` as a normalised integer.
#pragma once
#include "columns/normalised_key.hpp"
#include "query/expr/cell_rules.hpp"
#include "query/expr/character_table.hpp"

namespace twinfold::detail {

/// What a key takes of its cell: `ts:month`, `code:1-3`.
struct key_part {
  enum class kind : std::uint8_t {
    whole,
    characters,
    year,
    quarter,
    month,
    week,
    day,
    hour,
    step,
    weekday,
    hour_of_day
  };

  kind taken = kind::whole;
  std::uint32_t first = 0;  ///< The characters to skip.
  std::uint32_t count = 0;  ///< The characters to take, or the seconds of a step.
  bool folds_case = false;
  bool strips_punctuation = false;

  TWINFOLD_HOST_DEVICE bool is_date() const { return taken >= kind::year; }
  /// In seconds from 1970, on the date's own clock.
  TWINFOLD_HOST_DEVICE std::int64_t start_of_step(const date_time& date) const {
    const std::int64_t seconds = date.local_seconds() - date.second / 60;  // Not a leap second.
    return seconds - divide_down(seconds - origin_of_steps, count).remainder;
  }
  TWINFOLD_HOST_DEVICE bool is_whole() const {
    return taken == kind::whole && !folds_case && !strips_punctuation;
  }
};

struct key_column : column_input {
  key_part part = {};
  bool is_text = true;
};

/// The first byte of a text cell is 0 for null, and otherwise one more than its size. The greatest
/// says that four bytes of size follow.
struct text_header {
  static constexpr unsigned char null = 0, is_long = 255;

  TWINFOLD_HOST_DEVICE static std::size_t size_for(std::size_t text_size) {
    return text_size + 1 < is_long ? 1 : 5;
  }
  TWINFOLD_HOST_DEVICE static void write(std::size_t size, auto& write) {
    if (size + 1 < is_long) [[likely]]
      write(static_cast<char>(size + 1));
    else
      write(size << 8 | is_long, 5);
  }
};

/// Reads the cells of a key, in turn. A vector must be readable after it.
struct key_reader {
  const char* next;

  TWINFOLD_HOST_DEVICE bool is_null(bool is_text) const {
    return static_cast<unsigned char>(*next) == (is_text ? text_header::null : integer_mark::null);
  }
  /// Empty for a null.
  TWINFOLD_HOST_DEVICE bytes take_text() {
    const auto header = static_cast<unsigned char>(*next++);
    std::size_t size = header - (header != 0 ? 1 : 0);
    if (header == text_header::is_long) [[unlikely]] {
      size = static_cast<std::uint32_t>(load_word(next));
      next += 4;
    }
    return {(next += size) - size, size};
  }
  /// With its mark.
  TWINFOLD_HOST_DEVICE bytes take_integer() {
    const std::size_t size = 1 + integer_mark::size_after(*next);
    return {(next += size) - size, size};
  }
  TWINFOLD_HOST_DEVICE bytes take(bool is_text) { return is_text ? take_text() : take_integer(); }
};

/// A part of a date, in ISO form.
class date_part_text {
 public:
  TWINFOLD_HOST_DEVICE date_part_text(date_time date, const key_part& part) {
    using kind = key_part::kind;
    const kind taken = part.taken;
    if (taken == kind::weekday || taken == kind::hour_of_day) {
      taken == kind::weekday ? put_digit(date.weekday()) : put_pair(date.hour);
      return;
    }
    if (taken == kind::week) date = date.thursday();
    if (taken == kind::step)
      date = date_time::after_1970(part.start_of_step(date), seconds_per_day);
    if (date.year < 0) date = {};  // The week or step of the very first days.
    put_pair(date.year / 100);
    put_pair(date.year % 100);
    if (taken == kind::year) return;
    text_[size_++] = '-';
    if (taken == kind::quarter || taken == kind::week) {
      text_[size_++] = taken == kind::week ? 'W' : 'Q';
      taken == kind::week ? put_pair(date.week()) : put_digit(date.quarter());
      return;
    }
    put_pair(date.month);
    if (taken >= kind::day) put_pair('-', date.day);
    const bool has_minutes = taken == kind::step && part.count % seconds_per_day != 0;
    if (taken == kind::hour || has_minutes) put_pair('T', date.hour);
    if (has_minutes) put_pair(':', date.minute);
    if (has_minutes && part.count % 60 != 0) put_pair(':', date.second);
  }

  TWINFOLD_HOST_DEVICE bytes text() const { return {text_, size_}; }

 private:
  TWINFOLD_HOST_DEVICE void put_digit(int value) {
    text_[size_++] = static_cast<char>('0' + value);
  }
  TWINFOLD_HOST_DEVICE void put_pair(int value) {
    put_digit(value / 10);
    put_digit(value % 10);
  }
  TWINFOLD_HOST_DEVICE void put_pair(char mark, int value) {
    text_[size_++] = mark;
    put_pair(value);
  }

  char text_[20];
  std::uint32_t size_ = 0;
};

struct key_encoder {
  side_data<key_column> keys = {};
  cell_rules rules = {};
  character_table characters = {};

  /// Returns false for a cell that should hold a date and does not.
  TWINFOLD_HOST_DEVICE bool write_cell(const key_column& key, const column_view& column,
                                       std::size_t row, auto& write) const {
    if (key.part.is_date()) return write_date_part(key, column, row, write);
    if (column.is_null(row))
      write(static_cast<char>(key.is_text ? text_header::null : integer_mark::null));
    else if (key.is_text)
      write_text_part(key.part, column.cell(row), write);
    else if (column.width > sizeof(word))
      write_integer(column.units(row), write);
    else
      write_ordinal(column.ordinal(row), column.stored, write);
    return true;
  }

  TWINFOLD_HOST_DEVICE static void write_ordinal(std::int64_t ordinal, storage stored,
                                                 auto& write) {
    write_integer(static_cast<word>(ordinal), ordinal < 0 && stored != storage::unsigned_integers,
                  write);
  }

  TWINFOLD_HOST_DEVICE bytes text_part(const key_part& part, bytes cell) const {
    if (part.taken == key_part::kind::characters) {
      cell = cell.substr(size_of_characters(cell, part.first));
      return cell.substr(0, size_of_characters(cell, part.count));
    }
    return part.strips_punctuation ? characters.without_punctuation(cell) : cell;
  }

  /// A word of nothing but punctuation is not counted.
  TWINFOLD_HOST_DEVICE bool drops_empty_keys() const {
    return !keys.empty() && keys[0].part.strips_punctuation;
  }

 private:
  TWINFOLD_HOST_DEVICE void write_text_part(const key_part& part, bytes cell, auto& write) const {
    cell = text_part(part, cell);
    byte_counter folded;
    if (part.folds_case) characters.write_folded(cell, folded);
    text_header::write(part.folds_case ? folded.size : cell.size(), write);
    part.folds_case ? characters.write_folded(cell, write) : write(cell);
  }

  TWINFOLD_HOST_DEVICE bool write_date_part(const key_column& key, const column_view& column,
                                            std::size_t row, auto& write) const {
    if (rules.is_missing(column, row)) {
      rules.is_text_source ? text_header::write(0, write)
                           : write(static_cast<char>(text_header::null));
      return true;
    }
    date_time date;
    if (!rules.read(column, key, row, date)) return false;
    const date_part_text part(date, key.part);
    text_header::write(part.text().size(), write);
    write(part.text());
    return true;
  }
};

}  // namespace twinfold::detail
