#include "query/expr/cpu/narrow_operations.hpp"

#include <algorithm>

#include "columns/cpu/integer_loops.hpp"
#include "query/expr/time_functions.hpp"

namespace twinfold::expr {
namespace {

constexpr uint128 largest_bound = word{1} << 62;

/// Two vectors at the scale of the finer.
struct aligned_vectors {
  unsigned places;
  scaled_integers left;
  scaled_integers right;
  uint128 bound;  ///< Of their sum.

  aligned_vectors(const value_vector& a, const value_vector& b)
      : places(std::max(a.places, b.places)),
        left{a.units, static_cast<std::int64_t>(power_of_ten(places - a.places))},
        right{b.units, static_cast<std::int64_t>(power_of_ten(places - b.places))},
        bound(uint128{a.bound} * left.factor + uint128{b.bound} * right.factor) {}

  std::int64_t first(std::size_t row) const { return left.units[row] * left.factor; }
  std::int64_t second(std::size_t row) const { return right.units[row] * right.factor; }
};

class narrow_step {
 public:
  using result = std::optional<value_vector>;

  narrow_step(const node& step, std::span<const value_vector> operands, std::size_t rows,
              vector_space& space)
      : step_(step),
        a_(operands[0]),
        b_(operands[std::min<std::size_t>(1, operands.size() - 1)]),
        c_(operands.back()),
        rows_(rows),
        space_(space),
        out_(space.units(rows)) {}

  result apply() const {
    switch (step_.does) {
      case op::multiply: return multiply();
      case op::is_missing:
        return each_row(0, a_.missing != nullptr ? 1 : 0, nullptr,
                        [&](auto row) { return a_.is_missing_at(row); });
      case op::both:
      case op::either: return a_.places + b_.places == 0 ? join_flags() : std::nullopt;
      case op::choose: return choose(aligned_vectors(b_, c_));
      case op::part_of_date: return part_of_dates();
      default: break;
    }
    aligned_vectors both(a_, b_);
    if (both.bound > largest_bound) return std::nullopt;
    const auto bound = static_cast<word>(both.bound);
    switch (step_.does) {
      case op::subtract: both.right.factor = -both.right.factor; [[fallthrough]];
      case op::add:
        add_integers(both.left, both.right, rows_, out_);
        return value_vector{out_, both.places, bound, missing_in_either()};
      case op::compare:
        compare_integers(both.left, both.right, static_cast<unsigned>(step_.parameter), rows_,
                         out_);
        return value_vector{out_, 0, 1, missing_in_either()};
      case op::coalesce:
      case op::extreme: return pick_present(both);
      case op::divide_whole: return divide(both);
      default: return std::nullopt;
    }
  }

 private:
  result each_row(unsigned places, word bound, const std::uint8_t* missing, auto unit_at) const {
    std::int64_t* const out = out_;
    for (std::size_t row = 0, rows = rows_; row < rows; ++row) out[row] = unit_at(row);
    return value_vector{out, places, bound, missing};
  }

  const std::uint8_t* mark_missing(auto is_missing_at) const {
    std::uint8_t* const missing = space_.missing(rows_);
    std::uint8_t any = 0;
    for (std::size_t row = 0, rows = rows_; row < rows; ++row)
      any |= missing[row] = static_cast<std::uint8_t>(is_missing_at(row));
    return any != 0 ? missing : nullptr;
  }

  const std::uint8_t* missing_in_either() const {
    if (a_.missing == nullptr || b_.missing == nullptr)
      return a_.missing != nullptr ? a_.missing : b_.missing;
    return mark_missing([a = a_.missing, b = b_.missing](auto row) { return a[row] | b[row]; });
  }

  result multiply() const {
    const uint128 bound = uint128{a_.bound} * b_.bound;
    if (bound > largest_bound || a_.places + b_.places > value_vector::most_places)
      return std::nullopt;
    multiply_integers(a_.units, b_.units, rows_, out_);
    return value_vector{out_, a_.places + b_.places, static_cast<word>(bound), missing_in_either()};
  }

  result join_flags() const {
    const bool is_either = step_.does == op::either;
    if (a_.missing == nullptr && b_.missing == nullptr)
      return each_row(0, 1, nullptr, [a = a_.units, b = b_.units, is_either](auto row) {
        return is_either ? a[row] | b[row] : a[row] & b[row];
      });
    const auto is_settled = [&](std::size_t row) {
      return (!a_.is_missing_at(row) && (a_.units[row] != 0) == is_either) ||
             (!b_.is_missing_at(row) && (b_.units[row] != 0) == is_either);
    };
    return each_row(0, 1, mark_missing([&](auto row) {
                      return !is_settled(row) && (a_.is_missing_at(row) || b_.is_missing_at(row));
                    }),
                    [&](auto row) { return is_settled(row) == is_either; });
  }

  result choose(const aligned_vectors& both) const {
    if (both.bound > largest_bound) return std::nullopt;
    if (a_.bound == 0 && a_.missing == nullptr) return c_;
    const auto holds = [test = a_](std::size_t row) {
      return (test.units[row] != 0) & !test.is_missing_at(row);
    };
    const std::uint8_t* const missing =
        b_.missing == nullptr && c_.missing == nullptr
            ? nullptr
            : mark_missing([holds, b = b_, c = c_](auto row) {
                return (holds(row) & b.is_missing_at(row)) | (!holds(row) & c.is_missing_at(row));
              });
    return each_row(both.places, static_cast<word>(both.bound), missing, [=](auto row) {
      return both.second(row) + ((both.first(row) - both.second(row)) & -std::int64_t{holds(row)});
    });
  }

  result pick_present(const aligned_vectors& both) const {
    const std::int64_t side = step_.does == op::extreme ? step_.parameter : 0;
    if (side == 0 && a_.missing == nullptr) return a_;
    const std::uint8_t* const missing =
        a_.missing == nullptr || b_.missing == nullptr
            ? nullptr
            : mark_missing([&](auto row) { return a_.missing[row] & b_.missing[row]; });
    return each_row(both.places, static_cast<word>(both.bound), missing, [&](auto row) {
      const bool takes_second =
          a_.is_missing_at(row) ||
          (!b_.is_missing_at(row) && (both.first(row) - both.second(row)) * side < 0);
      return takes_second ? both.second(row) : both.first(row);
    });
  }

  result divide(const aligned_vectors& both) const {
    const auto part = static_cast<division_part>(step_.parameter);
    const std::uint8_t* const missing = mark_missing([&](auto row) {
      return a_.is_missing_at(row) || b_.is_missing_at(row) || b_.units[row] == 0;
    });
    const unsigned places = part == division_part::quotient ? 0 : both.places;
    return each_row(places, static_cast<word>(both.bound), missing, [=](auto row) {
      const std::int64_t divisor = both.second(row) != 0 ? both.second(row) : 1;
      const std::int64_t quotient = both.first(row) / divisor;
      const std::int64_t rest = both.first(row) - quotient * divisor;
      if (part != division_part::multiple_below)
        return part == division_part::quotient ? quotient : rest;
      return both.first(row) - rest - (rest < 0 ? divisor : 0);
    });
  }

  result part_of_dates() const {
    constexpr word latest_year = 9999;
    if (a_.places != 0 || a_.bound > -first_second / seconds_per_day) return std::nullopt;
    return each_row(0, latest_year, a_.missing, [&](auto row) {
      return part_of(date_time::after_1970(a_.units[row], 1),
                     static_cast<date_part>(step_.parameter));
    });
  }

  const node& step_;
  const value_vector& a_;
  const value_vector& b_;
  const value_vector& c_;
  std::size_t rows_;
  vector_space& space_;
  std::int64_t* out_;
};

}  // namespace

std::optional<value_vector> apply_narrow(const node& step, std::span<const value_vector> operands,
                                         std::size_t rows, vector_space& space) {
  return narrow_step(step, operands, rows, space).apply();
}

bool divide_narrow(const value_vector& a, const value_vector& b, std::size_t rows,
                   double* quotients) {
  const aligned_vectors both(a, b);
  if (both.bound >> 53 != 0) return false;
  for (std::size_t row = 0; row < rows; ++row)
    quotients[row] =
        a.is_missing_at(row) || b.is_missing_at(row) || b.units[row] == 0
            ? NAN
            : static_cast<double>(both.first(row)) / static_cast<double>(both.second(row));
  return true;
}

value_vector narrowed(const value* cells, std::size_t rows, vector_space& space) {
  constexpr int most = value_vector::most_places;
  int least_scale = -static_cast<int>(space.places);
  for (const value& cell : std::span(cells, rows)) {
    if (is_missing(cell)) continue;
    if (cell.scale > most || cell.scale < -most) return {.cells = cells};
    least_scale = std::min(least_scale, cell.scale);
  }
  std::int64_t* const units = space.units(rows);
  std::uint8_t* const missing = space.missing(rows);
  std::uint8_t any_missing = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const value& cell = cells[row];
    any_missing |= missing[row] = is_missing(cell) ? 1 : 0;
    const auto low = static_cast<std::int64_t>(cell.low);
    const int zeros = is_missing(cell) ? 0 : cell.scale - least_scale;
    if (zeros > most || cell.high != static_cast<word>(low >> 63) ||
        __builtin_mul_overflow(low, static_cast<std::int64_t>(power_of_ten(zeros)), &units[row])) {
      space.places = 0;
      return {.cells = cells};
    }
  }
  space.places = static_cast<unsigned>(-least_scale);
  return {units, space.places, bound_of(units, rows), any_missing != 0 ? missing : nullptr};
}

}  // namespace twinfold::expr
