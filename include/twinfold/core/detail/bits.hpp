// Word-sized operations that compile to one or two instructions on either device.
#pragma once
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "twinfold/core/host_device.hpp"

namespace twinfold::detail {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8,
              "Twinfold needs a 64-bit little-endian machine.");

using word = std::uint64_t;
__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

TWINFOLD_HOST_DEVICE constexpr std::size_t divide_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit;
}

/// `bits` must not be 0.
TWINFOLD_HOST_DEVICE inline unsigned lowest_set_bit(word bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return static_cast<unsigned>(__builtin_ctzll(bits));
#endif
}

/// `bits` must not be 0.
TWINFOLD_HOST_DEVICE inline unsigned highest_set_bit(word bits) {
#ifdef __CUDA_ARCH__
  return 63 - __clzll(static_cast<long long>(bits));
#else
  return 63 - static_cast<unsigned>(__builtin_clzll(bits));
#endif
}

/// The eight bytes at `text`, which needs no alignment. Sixteen bytes must be readable there.
TWINFOLD_HOST_DEVICE inline word load_word(const char* text) {
#ifdef __CUDA_ARCH__
  const unsigned skew = reinterpret_cast<std::uintptr_t>(text) % 8;
  const auto* aligned = reinterpret_cast<const word*>(text - skew);
  return (aligned[0] >> (8 * skew)) | (aligned[1] << 1 << (63 - 8 * skew));
#else
  word loaded;
  std::memcpy(&loaded, text, sizeof loaded);
  return loaded;
#endif
}

/// T needs no default constructor.
template <class T>
TWINFOLD_HOST_DEVICE T copy_object(const void* from) {
  union holder {
    TWINFOLD_HOST_DEVICE holder() {}  // NOLINT(*-use-equals-default): that would be deleted.
    T object;
  } held;
  std::memcpy(static_cast<void*>(&held.object), from, sizeof(T));
  return held.object;
}

TWINFOLD_HOST_DEVICE inline word swap_bytes(word value) {
#ifdef __CUDA_ARCH__
  const auto swapped = [](word half) {
    return __byte_perm(static_cast<unsigned>(half), 0, 0x0123);
  };
  return word{swapped(value)} << 32 | swapped(value >> 32);
#else
  return __builtin_bswap64(value);
#endif
}

/// The upper word of the product. GCC keeps it in a register only if the lower is not asked for.
TWINFOLD_HOST_DEVICE inline word high_product(word a, word b) {
  return static_cast<word>(uint128{a} * b >> 64);
}

TWINFOLD_HOST_DEVICE constexpr word in_every_byte(unsigned char value) {
  return word{0x0101010101010101} * value;
}

/// Sets the top bit of each byte that is over 9, and perhaps of bytes after the first such.
TWINFOLD_HOST_DEVICE constexpr word bytes_over_nine(word values) {
  return ((values + in_every_byte(0x76)) | values) & in_every_byte(0x80);
}

/// Adds two integers of `Words` words each, lowest word first.
template <int Words>
TWINFOLD_HOST_DEVICE inline void add_words(word* into, const word* from) {
  uint128 carry = 0;
  for (int i = 0; i < Words; ++i) {
    carry += uint128{into[i]} + from[i];
    into[i] = static_cast<word>(carry);
    carry >>= 64;
  }
}

/// Negates a two's complement integer of `Words` words.
template <int Words>
TWINFOLD_HOST_DEVICE inline void negate_words(word* value) {
  bool carry = true;
  for (int i = 0; i < Words; ++i) {
    value[i] = ~value[i] + (carry ? 1 : 0);
    carry = carry && value[i] == 0;
  }
}

}  // namespace twinfold::detail
