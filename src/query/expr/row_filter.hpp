// `--where`: conditions that a row must all meet.
#pragma once
#include <cstdint>

#include "columns/sortable_number.hpp"
#include "query/expr/cell_rules.hpp"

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

struct condition : column_input {
  enum class test : std::uint8_t { number, text, day, instant, contains, missing };
  static constexpr std::uint8_t less = 1, equal = 2, greater = 4;

  test kind = test::text;
  /// The cell's relations to a literal that pass. For `contains` and `missing`, `equal` is yes.
  std::uint8_t accepted = equal;
  /// A text that is no number differs from the literals, which is no error.
  bool takes_text = false;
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
  TWINFOLD_HOST_DEVICE void operator()(word piece, unsigned count) {
    for (unsigned i = 0; i < count; ++i) (*this)(static_cast<char>(piece >> 8 * i));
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
  cell_rules rules = {};

  /// A cell that cannot be read counts only in a row that meets the other conditions. `blamed` is
  /// then its condition.
  TWINFOLD_HOST_DEVICE verdict judge(const column_view* columns, std::size_t row,
                                     const condition*& blamed) const {
    blamed = nullptr;
    for (const condition& each : conditions) {
      const verdict found = judge(each, columns[each.column], row);
      if (found == verdict::fails) return found;
      if (found == verdict::unreadable && blamed == nullptr) blamed = &each;
    }
    return blamed == nullptr ? verdict::passes : verdict::unreadable;
  }

  TWINFOLD_HOST_DEVICE verdict judge(const condition& test, const column_view& column,
                                     std::size_t row) const {
    if (test.kind == condition::test::missing) return answer(test, rules.is_missing(column, row));
    if (test.kind == condition::test::number) return judge_number(test, column, row);
    if (test.kind == condition::test::day || test.kind == condition::test::instant)
      return judge_date(test, column, row);
    // A null equals no text, and comes before all.
    if (column.is_null(row)) return verdict_on(test, condition::less);
    const bytes cell = column.cell(row);
    if (test.kind == condition::test::contains)
      return answer(test, cell.contains(text_of(literals[test.first_literal])));
    return search(test, [&](const literal& value) {
      byte_comparer compare{text_of(value)};
      for (std::size_t i = 0; i < cell.size() && compare.order == 0; ++i) compare(cell[i]);
      return compare.relation();
    });
  }

  TWINFOLD_HOST_DEVICE static unsigned relation(int128 value, const literal& to) {
    const auto other = static_cast<int128>(uint128{to.high} << 64 | to.low);
    return 1U << (static_cast<unsigned>(value >= other) + static_cast<unsigned>(value > other));
  }

 private:
  TWINFOLD_HOST_DEVICE static verdict verdict_on(const condition& test, unsigned relation) {
    return (test.accepted & relation) != 0 ? verdict::passes : verdict::fails;
  }
  TWINFOLD_HOST_DEVICE static verdict answer(const condition& test, bool yes) {
    return verdict_on(test, yes ? condition::equal : condition::less);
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

  TWINFOLD_HOST_DEVICE __attribute__((noinline)) verdict judge_number(const condition& test,
                                                                      const column_view& column,
                                                                      std::size_t row) const {
    if (column.is_null(row)) return verdict::fails;
    const fixed_point number = at_home_if_possible(column.number(row));
    if (number.scale == fixed_point::missing) return verdict::fails;
    if (number.scale > fixed_point::missing)
      return test.takes_text ? answer(test, false) : verdict::unreadable;
    return search(test, [&](const literal& value) {
      if (number.scale == home_scale && value.is_at_home) return relation(number.units(), value);
      byte_comparer compare{text_of(value)};
      sortable_number(number, column.text_of_number(row))(compare);
      return compare.relation();
    });
  }

  TWINFOLD_HOST_DEVICE __attribute__((noinline)) verdict judge_date(const condition& test,
                                                                    const column_view& column,
                                                                    std::size_t row) const {
    if (rules.is_missing(column, row)) return verdict::fails;
    date_time date;
    if (!rules.read(column, test, row, date)) return verdict::unreadable;
    const int128 time = test.kind == condition::test::day
                            ? int128{date.days()}
                            : int128{date.seconds()} << 64 | date.nanosecond;
    return search(test, [&](const literal& value) { return relation(time, value); });
  }
};

}  // namespace twinfold::detail
