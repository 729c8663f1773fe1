#include "columns/number_forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace twinfold::detail {

decimal from_words(std::span<const word> words, int scale) {
  const bool negative = (words.back() >> 63) != 0;
  std::vector<word> size(words.begin(), words.end());
  if (bool carry = true; negative) {
    for (word& each : size) {
      each = ~each + (carry ? 1 : 0);
      carry = carry && each == 0;
    }
  }
  std::string digits;
  while (std::ranges::any_of(size, [](word each) { return each != 0; })) {
    word remainder = 0;
    for (std::size_t i = size.size(); i-- > 0;) {
      const uint128 dividend = uint128{remainder} << 64 | size[i];
      size[i] = static_cast<word>(dividend / home_unit);
      remainder = static_cast<word>(dividend % home_unit);
    }
    digits.insert(0, fmt::format("{:019}", remainder));
  }
  return {negative, std::move(digits), scale};
}

decimal from_digits(number_text number) {
  std::string digits;
  while (number.digit_count != 0) digits += number.take_digit();
  return {number.negative, std::move(digits), number.exponent};
}

decimal from_sortable(std::string_view sortable) {
  const bool negative = (sortable[0] & 0x80) == 0;
  const auto take = [&](std::size_t size) {
    word value = 0;
    for (const char byte : sortable.substr(0, size))
      value = value << 8 | static_cast<unsigned char>(negative ? ~byte : byte);
    sortable.remove_prefix(size);
    return value;
  };
  const int magnitude =
      static_cast<int>(take(sortable_number::head_size)) - sortable_number::magnitude_bias;
  std::string digits;
  while (!sortable.empty())
    digits += fmt::format("{:0{}}", take(sizeof(word)) / 2, sortable_number::limb_digits);
  const int exponent = magnitude - static_cast<int>(digits.size());
  return {negative, std::move(digits), exponent};
}

decimal to_decimal(const fixed_point& cell, const char* text) {
  if (cell.scale == result_scale::binary) return decimal::shortest(same_bits<double>(cell.low));
  if (cell.scale == fixed_point::too_long) return from_digits(long_number_in({text, 0}, cell));
  return from_words(wide_integer<2>::of(cell.units()).words, cell.scale);
}

double to_double(const fixed_point& cell, const char* text) {
  if (std::abs(cell.scale) <= widest_scale || cell.scale == result_scale::binary) [[likely]]
    return usual_double_of(cell);
  if (cell.scale == infinite_scale)
    return static_cast<double>(cell.units()) * std::numeric_limits<double>::infinity();
  return to_decimal(cell, text).to_double();
}

fixed_point cell_store::add(const decimal& number) {
  bytes digits = number.digits();
  const char* start = digits.data();
  if (digits.size() > wide_digits) {
    const fixed_point kept = add_text(digits);
    start = text();
    digits = text_of(kept, start);
  }
  return to_fixed_point({start, 0}, {number_status::valid, number.is_negative(), digits.data(),
                                     digits.size(), number.exponent()});
}

fixed_point cell_store::add_rounded(const decimal& number) {
  const double value = number.to_double();
  return std::isinf(value) ? add(number) : double_cell(value);
}

fixed_point cell_store::add_sortable(std::string_view sortable) {
  const int infinite = sortable_number::sign_of_infinity(sortable);
  return infinite != 0 ? infinity(infinite < 0) : add(from_sortable(sortable));
}

fixed_point cell_store::add_text(bytes text) {
  const fixed_point cell = text_cell(text_.size(), text.size());
  text_.append(text);
  return cell;
}

fixed_point cell_store::rounded(fixed_point cell, unsigned places) {
  constexpr unsigned most_places = 20'000;  // More than any value has.
  const auto kept = static_cast<int>(std::min(places, most_places));
  if (cell.scale == fixed_point::too_long) return add(to_decimal(cell, text()).rounded(kept));
  if (cell.scale == result_scale::binary) cell = shortest_decimal(same_bits<double>(cell.low));
  if (cell.scale >= -kept) return cell;
  const auto dropped = static_cast<unsigned>(-kept - cell.scale);
  if (dropped > wide_digits) return {};
  const uint128 unit = wide_power_of_ten(dropped);
  return fixed_point::of(cell.units() < 0, (magnitude_of(cell.units()) + unit / 2) / unit, -kept);
}

}  // namespace twinfold::detail
