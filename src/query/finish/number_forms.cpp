#include "query/finish/number_forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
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

decimal from_text(std::string_view text) {
  number_text number = scan_number(text);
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

fixed_point fixed_point_of(std::string_view sortable) {
  if (sortable.size() == sortable_number::head_size) return {};
  if (const auto found = short_sortable::of(sortable)) {
    auto [negative, digits, exponent] = *found;
    for (; exponent < home_scale && digits % 10 == 0; ++exponent) digits /= 10;
    return at_next_scale(negative, digits, exponent);
  }
  const decimal number = from_sortable(sortable);
  const std::string_view digits = number.digits();
  return to_fixed_point(digits, {number_status::valid, number.is_negative(), digits.data(),
                                 digits.size(), number.exponent()});
}

}  // namespace twinfold::detail
