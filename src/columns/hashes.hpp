// Hashes under a seed that is drawn for each use, so that no input can be made to collide.
#pragma once
#include <random>

#include "twinfold/core/bytes.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

/// A `random_device` for each would take longer than a small query, in a virtual machine.
inline word random_seed() {
  thread_local std::mt19937_64 generator(std::random_device{}());
  return generator();
}

TWINFOLD_HOST_DEVICE inline word folded_product(word a, word b) {
  const uint128 product = uint128{a} * b;
  return static_cast<word>(product) ^ static_cast<word>(product >> 64);
}

TWINFOLD_HOST_DEVICE inline word hash_word(word value, word seed) {
  return folded_product(value ^ seed, 0x9E3779B97F4A7C15);
}

TWINFOLD_HOST_DEVICE inline word hash_pair(word low, word high, word seed) {
  return folded_product(low ^ seed, high ^ seed * 0xD6E8FEB86659FD93);
}

/// It reads nothing past `text`.
TWINFOLD_HOST_DEVICE inline word hash_text(bytes text, word seed) {
  const auto at = [&](std::size_t offset) { return copy_object<word>(text.data() + offset); };
  const std::size_t size = text.size();
  word state = size;
  if (size < 8) {
    for (const char byte : text) state = state << 8 | static_cast<unsigned char>(byte);
    return hash_word(state, seed);
  }
  for (std::size_t first = 0; first + 16 < size; first += 16)
    state = hash_pair(at(first), at(first + 8) ^ state, seed);
  return hash_pair(at(size < 16 ? 0 : size - 16), at(size - 8) ^ hash_word(state, seed), seed);
}

}  // namespace twinfold::detail
