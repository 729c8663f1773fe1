#pragma once
#include <cstddef>
#include <cstdint>

#include "twinfold/core/host_device.hpp"

namespace twinfold {

/// Where a record starts in its input. Positions compare in input order, and may be keys or values.
class record_position {
  using self = record_position;

 public:
  static constexpr int offset_bits = 44;
  static constexpr std::size_t most_sources = std::size_t{1} << (64 - offset_bits);

  record_position() = default;
  TWINFOLD_HOST_DEVICE constexpr record_position(std::size_t source, std::uint64_t offset)
      : bits_((std::uint64_t{source} << offset_bits) + offset) {}

  /// The index of its source among those of the input.
  TWINFOLD_HOST_DEVICE constexpr std::size_t source() const { return bits_ >> offset_bits; }
  /// In text, the bytes before it once decompressed and decoded. Among items or results, its index.
  TWINFOLD_HOST_DEVICE constexpr std::uint64_t offset() const {
    return bits_ & ((std::uint64_t{1} << offset_bits) - 1);
  }

  /// Both in one number, with the same order. `record_position(0, bits)` is the way back.
  TWINFOLD_HOST_DEVICE constexpr std::uint64_t bits() const { return bits_; }

  // Spelled out, since the GPU cannot use std::strong_ordering.
  TWINFOLD_HOST_DEVICE friend constexpr bool operator==(self a, self b) {
    return a.bits_ == b.bits_;
  }
  TWINFOLD_HOST_DEVICE friend constexpr bool operator<(self a, self b) { return a.bits_ < b.bits_; }
  TWINFOLD_HOST_DEVICE friend constexpr bool operator>(self a, self b) { return b < a; }
  TWINFOLD_HOST_DEVICE friend constexpr bool operator<=(self a, self b) { return !(b < a); }
  TWINFOLD_HOST_DEVICE friend constexpr bool operator>=(self a, self b) { return !(a < b); }

 private:
  std::uint64_t bits_ = 0;
};

}  // namespace twinfold
