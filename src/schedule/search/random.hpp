#pragma once
#include <bit>
#include <cstdint>

namespace twinfold::detail {

/// The same numbers on every machine, which the standard distributions do not promise.
class random_numbers {
 public:
  /// Seeds that count up would otherwise give numbers that do too.
  explicit random_numbers(std::uint64_t seed) : state_(seed) {
    for (int round = 0; round < 2; ++round) {
      const std::uint32_t high = next();
      state_ ^= high;
    }
  }

  /// From `least` up to `most`.
  double uniform(double least, double most) {
    return least + (most - least) * static_cast<double>(next()) * 0x1p-32;
  }

  /// From 0 to `count` - 1.
  int below(int count) { return static_cast<int>(uniform(0, count)); }

  bool chance(double probability) { return uniform(0, 1) < probability; }

  /// Above x with a chance of about 2^-x. A float's bits are its logarithm, to within 0.09.
  double exponential() {
    const auto bits = std::bit_cast<std::int32_t>(static_cast<float>(next() | 1));
    return 127 + 32 - bits * 0x1p-23;
  }

 private:
  std::uint32_t next() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    return static_cast<std::uint32_t>(state_ >> 32);
  }

  std::uint64_t state_;
};

}  // namespace twinfold::detail
