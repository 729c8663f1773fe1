// The entry: the one form that a key and its value take, in every buffer and table on both devices.
//
//     | key size : 32, tag : 32 | value, a fixed number of words | key, zero-padded to 16 bytes |
//
// Entries lie end to end in blocks. A table finds them through slots, each of which packs an
// entry's address with some bits of its hash, so that most mismatches never touch the entry.
#pragma once
#include <cstddef>
#include <cstdint>

#include "twinfold/core/bytes.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

struct entry_format {
  static constexpr std::size_t tag_offset = 4;  ///< In bytes.

  std::uint32_t value_words = 0;

  TWINFOLD_HOST_DEVICE static word header(std::size_t key_size, std::uint32_t tag) {
    return word{tag} << 32 | key_size;
  }
  TWINFOLD_HOST_DEVICE static std::size_t key_size(const word* entry) {
    return static_cast<std::uint32_t>(*entry);
  }
  TWINFOLD_HOST_DEVICE static std::uint32_t tag(const word* entry) {
    return static_cast<std::uint32_t>(*entry >> 32);
  }
  template <class Word>
  TWINFOLD_HOST_DEVICE static Word* value(Word* entry) {
    return entry + 1;
  }

  TWINFOLD_HOST_DEVICE std::size_t key_offset() const { return std::size_t{1} + value_words; }
  TWINFOLD_HOST_DEVICE bytes key(const word* entry) const {
    return {reinterpret_cast<const char*>(entry + key_offset()), key_size(entry)};
  }

  /// Even an empty key takes two words, so that code for short keys needs no branch.
  TWINFOLD_HOST_DEVICE std::size_t words_for(std::size_t key_size) const {
    return key_offset() + (key_size <= 16 ? 2 : 2 * divide_up(key_size, 16));
  }
  TWINFOLD_HOST_DEVICE std::size_t words(const word* entry) const {
    return words_for(key_size(entry));
  }

  TWINFOLD_HOST_DEVICE bool same_key(const word* a, const word* b) const {
    const word* key_a = a + key_offset();
    const word* key_b = b + key_offset();
    word difference = (*a ^ *b) | (key_a[0] ^ key_b[0]) | (key_a[1] ^ key_b[1]);
    if (key_size(a) > 16 && difference == 0) [[unlikely]]
      for (std::size_t i = 2; 8 * i < key_size(a); i += 2)
        difference |= (key_a[i] ^ key_b[i]) | (key_a[i + 1] ^ key_b[i + 1]);
    return difference == 0;
  }
};

/// Hashes keys under a secret that is drawn for each run, so no input can be made to collide.
/// The top 8 bits pick a partition, the next 18 go in the slot, and the low ones pick the slot.
struct key_hasher {
  word secret[3] = {};

  TWINFOLD_HOST_DEVICE static word mix(word a, word b) { return a * b ^ high_product(a, b); }

  TWINFOLD_HOST_DEVICE word operator()(const word* entry, entry_format format) const {
    const word* key = entry + format.key_offset();
    word state = mix(key[0] ^ secret[0], key[1] ^ secret[1]);
    for (std::size_t i = 2; 8 * i < entry_format::key_size(entry); i += 2)
      state = mix(key[i] ^ secret[0], key[i + 1] ^ secret[1] ^ state);
    return mix(state, *entry ^ secret[2]);
  }
};

/// An empty slot is 0.
struct slot {
  static constexpr int address_bits = 45;  // Of 48, since entries are aligned to 8 bytes.
  static constexpr word address_mask = (word{1} << address_bits) - 1;

  /// Its top bit is set, so that no hash matches an empty slot.
  TWINFOLD_HOST_DEVICE static word mark_of(word hash) { return hash << 7 | word{1} << 63; }

  TWINFOLD_HOST_DEVICE static word make(word hash, const word* entry) {
    return moved(mark_of(hash), entry);
  }
  TWINFOLD_HOST_DEVICE static word moved(word held, const word* entry) {
    return (held & ~address_mask) | reinterpret_cast<std::uintptr_t>(entry) >> 3;
  }
  TWINFOLD_HOST_DEVICE static bool may_hold(word held, word hash) {
    return (held ^ mark_of(hash)) >> address_bits == 0;
  }
  TWINFOLD_HOST_DEVICE static word* entry(word held) {
    return reinterpret_cast<word*>((held & address_mask) << 3);  // NOLINT(*-no-int-to-ptr)
  }
};

}  // namespace twinfold::detail
