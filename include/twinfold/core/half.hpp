// The two 16-bit floating-point formats, laid out as CUDA, PyTorch and NumPy lay them out. They
// are for storage: arithmetic is done in float. Conversions round to nearest, ties to even.
#pragma once
#include <cstdint>
#include <cstring>

#include "twinfold/core/host_device.hpp"

namespace twinfold {
namespace detail {

/// std::bit_cast, which device code cannot call.
template <class To, class From>
TWINFOLD_HOST_DEVICE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof(To));
  return to;
}

/// Drops the lowest `count` bits, and rounds.
TWINFOLD_HOST_DEVICE constexpr std::uint16_t round_off(std::uint32_t bits, unsigned count) {
  const std::uint32_t under_half = (1u << (count - 1)) - 1;
  return static_cast<std::uint16_t>((bits + under_half + (bits >> count & 1)) >> count);
}

}  // namespace detail

/// IEEE 754 binary16.
struct float16 {
  std::uint16_t bits;

  float16() = default;

  TWINFOLD_HOST_DEVICE explicit float16(float value) {
#ifdef __CUDA_ARCH__
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
#else
    const auto all = detail::same_bits<std::uint32_t>(value);
    const float size = detail::same_bits<float>(all & 0x7FFF'FFFF);
    if (size >= 65520.0f)
      bits = 0x7C00;
    else if (size >= 0x1p-14f)
      bits = detail::round_off((all & 0x7FFF'FFFF) - (112u << 23), 13);
    else  // Floats near a half are spaced as the subnormals are, so the addition rounds.
      bits = detail::same_bits<std::uint32_t>(size + 0.5f) & 0x7FF;
    bits |= static_cast<std::uint16_t>(all >> 16 & 0x8000);
#endif
    if (value != value) bits = 0x7E00;
  }

  TWINFOLD_HOST_DEVICE explicit operator float() const {
#ifdef __CUDA_ARCH__
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#else
    const std::uint32_t size = bits & 0x7FFFu;
    const auto subnormal = detail::same_bits<std::uint32_t>(static_cast<float>(size) * 0x1p-24f);
    const std::uint32_t normal = (size << 13) + ((size >= 0x7C00 ? 224u : 112u) << 23);
    return detail::same_bits<float>((size < 0x400 ? subnormal : normal) | (bits & 0x8000u) << 16);
#endif
  }
};

/// The upper half of a float.
struct bfloat16 {
  std::uint16_t bits;

  bfloat16() = default;

  TWINFOLD_HOST_DEVICE explicit bfloat16(float value)
      : bits(value != value ? std::uint16_t{0x7FC0}
                            : detail::round_off(detail::same_bits<std::uint32_t>(value), 16)) {}

  TWINFOLD_HOST_DEVICE explicit operator float() const {
    return detail::same_bits<float>(std::uint32_t{bits} << 16);
  }
};

}  // namespace twinfold
