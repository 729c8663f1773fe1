// What the engine needs of a job's type, checked so that a wrong one gets a short compile error.
#pragma once
#include <concepts>
#include <cstring>
#include <type_traits>

#include "twinfold/core/bytes.hpp"
#include "twinfold/mapreduce/detail/entry.hpp"
#include "twinfold/mapreduce/lanes.hpp"

namespace twinfold::detail {

template <class Job>
inline constexpr bool has_lanes = std::is_same_v<typename Job::value, lanes>;

template <class Job>
inline constexpr bool has_byte_keys = std::is_same_v<typename Job::key, bytes>;

template <class Job>
constexpr void check_job() {
  static_assert(std::is_trivially_copyable_v<Job>, "A job must be trivially copyable.");
  static_assert(
      requires {
        typename Job::key;
        typename Job::value;
      },
      "A job must name its types: `using key = ...; using value = ...;`");
  using key = typename Job::key;
  using value = typename Job::value;
  static_assert(has_byte_keys<Job> || std::has_unique_object_representations_v<key>,
                "A key must be twinfold::bytes, or a type with no padding and no floating point.");
  static_assert(!std::is_floating_point_v<value>,
                "A floating-point sum depends on its order. Use twinfold::exact_sum as the value.");
  static_assert(std::is_trivially_copyable_v<value> && !std::is_same_v<value, bytes>,
                "A value must be trivially copyable and hold its own data.");
  if constexpr (has_lanes<Job>)
    static_assert(
        requires(const Job job, lanes into, const_lanes from) {
          job.lane_count();
          job.combine(into, from);
        },
        "A job with lanes needs `lane_count() const` and `combine(lanes, const_lanes) const`.");
  else
    static_assert(
        requires(const Job job, value a) {
          { job.combine(a, a) } -> std::convertible_to<value>;
        },
        "A job needs `value combine(value, value) const`.");
}

// Objects pass through whole words, since the GPU would copy them to memory a byte at a time.
template <class T>
inline constexpr std::size_t words_of = (sizeof(T) + sizeof(word) - 1) / sizeof(word);

/// T needs no default constructor.
template <class T>
TWINFOLD_HOST_DEVICE T load_object(const word* from) {
  word words[words_of<T>];
  for (std::size_t i = 0; i < words_of<T>; ++i) words[i] = from[i];
  union holder {
    TWINFOLD_HOST_DEVICE holder() {}  // NOLINT(*-use-equals-default): that would be deleted.
    T object;
  } held;
  std::memcpy(static_cast<void*>(&held.object), words, sizeof(T));
  return held.object;
}

/// Pads the last word with zeros.
template <class T>
TWINFOLD_HOST_DEVICE void store_object(word* into, const T& object) {
  word words[words_of<T>] = {};
  std::memcpy(words, &object, sizeof(T));
  for (std::size_t i = 0; i < words_of<T>; ++i) into[i] = words[i];
}

template <class Job>
entry_format format_of(const Job& job) {
  if constexpr (has_lanes<Job>)
    return {static_cast<std::uint32_t>(job.lane_count())};
  else
    return {static_cast<std::uint32_t>(words_of<typename Job::value>)};
}

/// Combines the value of the entry `from` into that of the entry `into`.
template <class Job>
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void combine_entries(const Job& job,
                                                                 entry_format format, word* into,
                                                                 const word* from) {
  into = entry_format::value(into);
  from = entry_format::value(from);
  using value = typename Job::value;
  if constexpr (has_lanes<Job>)
    job.combine(lanes(into, format.value_words), const_lanes(from, format.value_words));
  else
    store_object(
        into, static_cast<value>(job.combine(load_object<value>(into), load_object<value>(from))));
}

}  // namespace twinfold::detail
