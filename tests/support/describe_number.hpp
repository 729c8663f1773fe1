#pragma once
#include <string>

#include "core/decimal.hpp"
#include "twinfold/io/detail/fixed_point.hpp"

namespace test {

/// Its value in plain digits, which is the same at whatever scale it was read.
inline std::string describe(const twinfold::detail::fixed_point& number) {
  if (number.scale >= twinfold::detail::fixed_point::too_long)
    return "kind " + std::to_string(number.scale);
  std::string digits;
  for (auto rest = number.units(); rest != 0; rest /= 10)
    digits.insert(0, 1, static_cast<char>('0' + std::abs(static_cast<int>(rest % 10))));
  return twinfold::detail::decimal(number.units() < 0, digits, number.scale).to_string();
}

}  // namespace test
