// `--where`: conditions that a row must all meet.
#pragma once
#include <cstdint>

#include "query/map/cells.hpp"
#include "query/map/sortable_number.hpp"

namespace twinfold::detail {

/// The right side of a condition.
struct literal {
  /// In the filter's `texts`. A number's is as `sortable_number` writes it.
  std::uint32_t begin = 0;
  std::uint32_t size = 0;
  /// A number at the home scale, where it is at that; days; or seconds and nanoseconds.
  word high = 0;
  word low = 0;
  bool is_at_home = false;
};

struct alignas(32) condition {  // As a size, that saves a division for each row.
  enum class test : std::uint8_t { number, text, day, instant, contains, missing };
  static constexpr std::uint8_t less = 1, equal = 2, greater = 4;

  test kind = test::text;
  /// The cell's relations to a literal that pass. For `contains` and `missing`, `equal` is yes.
  std::uint8_t accepted = equal;
  cell_place place = {};
  /// In order, so that a long list is searched by halves.
  std::uint32_t first_literal = 0;
  std::uint32_t literal_count = 0;
};

/// Compares the bytes that it is given with a text.
struct byte_comparer {
  bytes rest;
  int order = 0;

  TWINFOLD_HOST_DEVICE void operator()(char byte) {
    if (order != 0) return;
    order =
        rest.empty() ? 1 : static_cast<unsigned char>(byte) - static_cast<unsigned char>(rest[0]);
    rest = rest.substr(1);
  }
  TWINFOLD_HOST_DEVICE unsigned relation() const {
    if (order == 0) return rest.empty() ? condition::equal : condition::less;
    return order < 0 ? condition::less : condition::greater;
  }
};

struct row_filter {
  enum class verdict { fails, passes, unreadable };

  side_data<condition> conditions = {};
  side_data<literal> literals = {};
  side_data<char> texts = {};

  /// A cell that cannot be read is an error only in a row that meets the other conditions.
  TWINFOLD_HOST_DEVICE bool admits(row cells, const cell_rules& rules, auto& emit) const {
    const condition* unreadable = nullptr;
    for (const condition& each : conditions) {
      const verdict found = judge(each, cells, rules);
      if (found == verdict::fails) return false;
      if (found == verdict::unreadable && unreadable == nullptr) unreadable = &each;
    }
    if (unreadable == nullptr) [[likely]]
      return true;
    const bytes cell = rules.cell(cells, unreadable->place);
    if (unreadable->kind == condition::test::number)
      refuse_number(cell, fixed_point_in(cells, unreadable->place.index).scale, emit);
    else
      rules.refuse_as_date(cell, emit);
    return false;
  }

  TWINFOLD_HOST_DEVICE verdict judge(const condition& test, row cells,
                                     const cell_rules& rules) const {
    if (test.kind == condition::test::number) {
      const fixed_point& number = fixed_point_in(cells, test.place.index);
      const literal& first = literals[test.first_literal];
      if (number.scale == home_scale && first.is_at_home && test.literal_count == 1) [[likely]]
        return verdict_on(test, relation(number.units(), first));
    }
    return judge_any(test, rules.cell(cells, test.place), cell_rules::number(cells, test.place),
                     rules);
  }

 private:
  TWINFOLD_HOST_DEVICE static verdict verdict_on(const condition& test, unsigned relation) {
    return (test.accepted & relation) != 0 ? verdict::passes : verdict::fails;
  }

  TWINFOLD_HOST_DEVICE static unsigned relation(int128 value, const literal& to) {
    const auto other = static_cast<int128>(uint128{to.high} << 64 | to.low);
    return 1U << (static_cast<unsigned>(value >= other) + static_cast<unsigned>(value > other));
  }

  TWINFOLD_HOST_DEVICE bytes text_of(const literal& value) const {
    return {texts.data() + value.begin, value.size};
  }

  /// `relate` gives the cell's relation to a literal.
  TWINFOLD_HOST_DEVICE verdict search(const condition& test, auto relate) const {
    const literal* first = &literals[test.first_literal];
    for (std::uint32_t left = test.literal_count;;) {
      const unsigned found = relate(first[left / 2]);
      if (found == condition::greater) first += left / 2 + 1;
      left = found == condition::greater ? (left - 1) / 2 : left / 2;
      if (found == condition::equal || left == 0) return verdict_on(test, found);
    }
  }

  TWINFOLD_HOST_DEVICE __attribute__((noinline)) verdict judge_any(const condition& test,
                                                                   bytes cell,
                                                                   const fixed_point* number,
                                                                   const cell_rules& rules) const {
    const auto answer = [&](bool yes) {
      return verdict_on(test, yes ? condition::equal : condition::less);
    };
    switch (test.kind) {
      case condition::test::missing: return answer(rules.is_missing(cell));
      case condition::test::contains:
        return answer(cell.contains(text_of(literals[test.first_literal])));
      case condition::test::text:
        return search(test, [&](const literal& value) {
          byte_comparer compare{text_of(value)};
          for (std::size_t i = 0; i < cell.size() && compare.order == 0; ++i) compare(cell[i]);
          return compare.relation();
        });
      case condition::test::number: return judge_number(test, *number, cell);
      default: return judge_date(test, cell, rules);
    }
  }

  TWINFOLD_HOST_DEVICE verdict judge_number(const condition& test, const fixed_point& number,
                                            bytes cell) const {
    if (number.scale == fixed_point::missing) return verdict::fails;
    if (number.scale > fixed_point::missing) return verdict::unreadable;
    return search(test, [&](const literal& value) {
      if (number.scale == home_scale && value.is_at_home) return relation(number.units(), value);
      byte_comparer compare{text_of(value)};
      sortable_number(number, cell)(compare);
      return compare.relation();
    });
  }

  TWINFOLD_HOST_DEVICE verdict judge_date(const condition& test, bytes cell,
                                          const cell_rules& rules) const {
    if (rules.is_missing(cell)) return verdict::fails;
    date_time date;
    if (!rules.read(cell, date)) return verdict::unreadable;
    const int128 moment = test.kind == condition::test::day
                              ? int128{date.days()}
                              : int128{date.seconds()} << 64 | date.nanosecond;
    return search(test, [&](const literal& value) { return relation(moment, value); });
  }
};

}  // namespace twinfold::detail
