// Integers of a few bits each, end to end with the lowest bit first.
#pragma once
#include <cstddef>
#include <cstdint>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::parquet {

/// The one at `index`, of up to 64 bits. It reads 16 bytes there.
inline std::uint64_t packed_value(const char* packed, unsigned width, std::size_t index) {
  const auto bits = detail::copy_object<detail::uint128>(packed + index * width / 8);
  return static_cast<std::uint64_t>(bits >> index * width % 8) &
         static_cast<std::uint64_t>((detail::uint128{1} << width) - 1);
}

/// Unpacks groups of eight, of up to 32 bits each. It reads up to 32 bytes past them.
void unpack_groups(const char* packed, unsigned width, std::size_t groups, std::uint32_t* out);

/// 0 for none.
std::uint32_t greatest_of(const std::uint32_t* values, std::size_t count);

}  // namespace twinfold::parquet
