// The order of keys, as both devices work it out. Sixteen bytes must be readable after each key.
#pragma once
#include <cstring>
#include <type_traits>

#include "twinfold/core/bytes.hpp"
#include "twinfold/core/detail/bits.hpp"
#include "twinfold/io/record_position.hpp"

namespace twinfold::detail {

/// The order of a job with no `before`, which also settles the ties of one that has.
enum class plain_order { by_bytes, unsigned_integer, signed_integer };

template <class Key>
inline constexpr plain_order plain_order_of = [] {
  using plain = typename std::conditional_t<std::is_enum_v<Key>, std::underlying_type<Key>,
                                            std::type_identity<Key>>::type;
  if (std::is_same_v<Key, record_position>) return plain_order::unsigned_integer;
  if (!std::is_integral_v<plain> || sizeof(Key) > sizeof(word)) return plain_order::by_bytes;
  return std::is_signed_v<plain> ? plain_order::signed_integer : plain_order::unsigned_integer;
}();

/// A head is a word that sorts as a part of its key does: a whole integer, or the seven bytes from
/// some depth on and then how many bytes were left, up to eight.
struct key_head {
  static constexpr std::size_t step = 7;

  TWINFOLD_HOST_DEVICE static word of(plain_order order, bytes key, std::size_t depth = 0) {
    const word loaded = load_word(key.data() + depth);
    if (order != plain_order::by_bytes)
      return loaded << (64 - 8 * key.size()) ^ word { order == plain_order::signed_integer } << 63;
    const std::size_t left = key.size() - depth;
    const word kept = ~(~word{0} >> (8 * (left < step ? left : step)));
    return (swap_bytes(loaded) & kept) | (left < step + 1 ? left : step + 1);
  }

  /// Whether keys that share this head may still differ after it.
  TWINFOLD_HOST_DEVICE static bool goes_on(plain_order order, word head) {
    return order == plain_order::by_bytes && (head & 0xff) > step;
  }
};

/// Below, at or above 0, for keys that agree before `depth`.
TWINFOLD_HOST_DEVICE inline int compare_keys(plain_order order, bytes a, bytes b,
                                             std::size_t depth = 0) {
  for (;; depth += key_head::step) {
    const word head_a = key_head::of(order, a, depth);
    const word head_b = key_head::of(order, b, depth);
    if (head_a != head_b) return head_a < head_b ? -1 : 1;
    if (!key_head::goes_on(order, head_a)) return 0;
  }
}

template <class Key>
TWINFOLD_HOST_DEVICE Key key_from(bytes raw) {
  if constexpr (std::is_same_v<Key, bytes>)
    return raw;
  else
    return copy_object<Key>(raw.data());
}

/// The same by a job's `before`; 0 for a tie.
template <class Job>
TWINFOLD_HOST_DEVICE int compare_by_job(const Job& job, bytes raw_a, bytes raw_b) {
  const auto a = key_from<typename Job::key>(raw_a);
  const auto b = key_from<typename Job::key>(raw_b);
  return job.before(a, b) ? -1 : job.before(b, a) ? 1 : 0;
}

/// A job's order, with its type erased.
struct key_order {
  plain_order plain;
  const void* job = nullptr;
  int (*by_job)(const void* job, bytes, bytes) = nullptr;

  int compare(bytes a, bytes b) const {
    const int chosen = by_job != nullptr ? by_job(job, a, b) : 0;
    return chosen != 0 ? chosen : compare_keys(plain, a, b);
  }
};

}  // namespace twinfold::detail
