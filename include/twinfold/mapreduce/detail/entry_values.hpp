// A job's keys and values in an entry's words.
#pragma once
#include <cstring>

#include "twinfold/mapreduce/detail/entry.hpp"
#include "twinfold/mapreduce/detail/job_shape.hpp"

namespace twinfold::detail {

// Objects pass through whole words, since the GPU would copy them to memory a byte at a time.
template <class T>
inline constexpr std::size_t words_of = (sizeof(T) + sizeof(word) - 1) / sizeof(word);

template <class T>
TWINFOLD_HOST_DEVICE T load_object(const word* from) {
  word words[words_of<T>];
  for (std::size_t i = 0; i < words_of<T>; ++i) words[i] = from[i];
  return copy_object<T>(words);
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
