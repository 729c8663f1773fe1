#pragma once
#include <bit>

#include "segments/requests.hpp"

namespace twinfold::detail::segmented {

/// Calls `use` with the widest word that divides a row and both addresses, to move bytes in.
void with_row_word(input_array from, output_array to, auto&& use) {
  switch (std::countr_zero(16 | from.row_bytes() | reinterpret_cast<std::uintptr_t>(from.data) |
                           reinterpret_cast<std::uintptr_t>(to.data))) {
    case 0: return use(std::uint8_t{});
    case 1: return use(std::uint16_t{});
    case 2: return use(unsigned{});
    case 3: return use(uint2{});
    default: return use(uint4{});
  }
}

}  // namespace twinfold::detail::segmented
