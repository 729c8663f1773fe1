// Keys that are a part of their cell: `ts:month`, `code:1-3`.
#pragma once
#include <cstdint>

#include "query/map/cells.hpp"
#include "query/map/characters.hpp"

namespace twinfold::detail {

struct key_part {
  enum class kind : std::uint8_t {
    whole,
    characters,
    year,
    month,
    day,
    hour,
    weekday,
    hour_of_day
  };
  static constexpr std::uint32_t most_dates = 16;

  kind taken = kind::whole;
  std::uint32_t first = 0;  ///< The characters to skip; for a date, its place among a key's dates.
  std::uint32_t count = 0;

  TWINFOLD_HOST_DEVICE bool is_date() const { return taken >= kind::year; }
};

/// A part of a date, in ISO form.
class date_text {
 public:
  /// A missing date gives no text.
  TWINFOLD_HOST_DEVICE __attribute__((noinline)) bool read(bytes cell, key_part::kind taken,
                                                           const cell_rules& rules) {
    size_ = 0;
    if (rules.is_missing(cell)) return true;
    date_time date;
    if (!rules.read(cell, date)) return false;
    if (taken == key_part::kind::weekday) {
      text_[size_++] = static_cast<char>('0' + date.weekday());
    } else if (taken == key_part::kind::hour_of_day) {
      put_pair(date.hour);
    } else {
      put_pair(date.year / 100);
      put_pair(date.year % 100);
      if (taken >= key_part::kind::month) put_pair('-', date.month);
      if (taken >= key_part::kind::day) put_pair('-', date.day);
      if (taken >= key_part::kind::hour) put_pair('T', date.hour);
    }
    return true;
  }

  TWINFOLD_HOST_DEVICE bytes text() const { return {text_, size_}; }

 private:
  TWINFOLD_HOST_DEVICE void put_pair(int value) {
    text_[size_++] = static_cast<char>('0' + value / 10);
    text_[size_++] = static_cast<char>('0' + value % 10);
  }
  TWINFOLD_HOST_DEVICE void put_pair(char mark, int value) {
    text_[size_++] = mark;
    put_pair(value);
  }

  char text_[16];
  std::uint32_t size_;
};

/// The key cells of one row.
class row_key {
 public:
  /// `parts` has one for each key column, or none where all are whole. `dates` is room for
  /// `key_part::most_dates`, which lies apart so that the rest can stay in registers.
  TWINFOLD_HOST_DEVICE row_key(row cells, const side_data<key_part>& parts, date_text* dates)
      : cells_(cells), parts_(parts.empty() ? nullptr : parts.data()), dates_(dates) {}

  /// Must come first. A key is written twice, and this way its dates are read once.
  TWINFOLD_HOST_DEVICE bool read_dates(std::uint32_t key_columns, const cell_rules& rules,
                                       auto& emit) {
    if (parts_ == nullptr) return true;
    for (std::uint32_t i = 0; i < key_columns; ++i) {
      if (!parts_[i].is_date() || dates_[parts_[i].first].read(cells_[i], parts_[i].taken, rules))
        continue;
      rules.refuse_as_date(cells_[i], emit);
      return false;
    }
    return true;
  }

  TWINFOLD_HOST_DEVICE bytes operator[](std::uint32_t column) const {
    const bytes cell = cells_[column];
    if (parts_ == nullptr) return cell;
    const key_part& part = parts_[column];
    if (part.is_date()) return dates_[part.first].text();
    return part.taken == key_part::kind::whole ? cell : characters_of(cell, part);
  }

 private:
  TWINFOLD_HOST_DEVICE __attribute__((noinline)) static bytes characters_of(bytes cell,
                                                                            const key_part& part) {
    cell = cell.substr(size_of_characters(cell, part.first));
    return cell.substr(0, size_of_characters(cell, part.count));
  }

  row cells_;
  const key_part* parts_;
  date_text* dates_;
};

}  // namespace twinfold::detail
