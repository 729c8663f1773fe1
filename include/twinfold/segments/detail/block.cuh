// Small parts that the kernels share: wide accesses, and moves and scans across a warp.
#pragma once
#include <cstring>

#include "twinfold/core/detail/grid.cuh"
#include "twinfold/segments/detail/fold.hpp"
#include "twinfold/segments/detail/indices.hpp"

namespace twinfold::detail::segmented {

using gpu::block_size;
using gpu::warp_size;

inline constexpr unsigned warps = block_size / warp_size;
inline constexpr unsigned all_lanes = ~0u;
static_assert(warp_size == fan && warps == spans_per_tile);

/// The blocks that fill a multiprocessor, for kernels whose pace is set by their loads in flight.
/// Smaller GPUs are filled without giving up registers.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
inline constexpr unsigned full_occupancy = 8;
#else
inline constexpr unsigned full_occupancy = 1;
#endif

/// Larger items need the registers.
template <class T>
inline constexpr unsigned resident_blocks = sizeof(T) <= 8 ? full_occupancy : 1;

__device__ inline unsigned lane() { return threadIdx.x % warp_size; }
__device__ inline unsigned warp() { return threadIdx.x / warp_size; }

__device__ inline unsigned bits_below(unsigned bit) { return (1u << bit) - 1; }
__device__ inline unsigned bits_above(unsigned bit) { return ~1u << bit; }
/// Both give -1 for no bits.
__device__ inline int lowest_bit(unsigned bits) { return __ffs(bits) - 1; }
__device__ inline int highest_bit(unsigned bits) { return 31 - __clz(bits); }

template <class T>
constexpr std::size_t packet_alignment(unsigned count) {
  return count == 1 ? alignof(T) : lesser<std::size_t>(count * sizeof(T), 16);
}

/// Neighbouring items that one instruction loads or stores.
template <class T, unsigned Count>
struct alignas(packet_alignment<T>(Count)) packet {
  __device__ T& operator[](unsigned index) { return items[index]; }
  __device__ const T& operator[](unsigned index) const { return items[index]; }

  TWINFOLD_HOST_DEVICE static bool can_start_at(const void* address) {
    return reinterpret_cast<std::uintptr_t>(address) % alignof(packet) == 0;
  }

  /// Writes those of to[at .. at + Count) that are from `begin` to `end`. Count divides `at`.
  __device__ void store(T* to, unsigned at, unsigned begin, unsigned end) const {
    if (at >= begin && at + Count <= end && can_start_at(to)) {
      *reinterpret_cast<packet*>(to + at) = *this;
      return;
    }
#pragma unroll
    for (unsigned i = 0; i < Count; ++i)
      if (at + i >= begin && at + i < end) to[at + i] = items[i];
  }

  T items[Count];
};

/// Stores a thread's packets, which are a warp's width apart from `first` on.
template <class T, unsigned Count, unsigned Packets>
__device__ void store_packets(const packet<T, Count> (&packets)[Packets], T* to, unsigned first,
                              unsigned begin, unsigned end) {
  constexpr unsigned apart = Count * warp_size;
  if (first >= begin && first + (Packets - 1) * apart + Count <= end &&
      packet<T, Count>::can_start_at(to)) {
#pragma unroll
    for (unsigned i = 0; i < Packets; ++i)
      *reinterpret_cast<packet<T, Count>*>(to + first + i * apart) = packets[i];
    return;
  }
#pragma unroll
  for (unsigned i = 0; i < Packets; ++i) packets[i].store(to, first + i * apart, begin, end);
}

/// Shared memory for a type that may have a constructor.
template <class T, unsigned Count>
class raw_array {
 public:
  __device__ T* data() { return reinterpret_cast<T*>(bytes_); }
  __device__ T& operator[](unsigned index) { return data()[index]; }

 private:
  alignas(alignof(T) < 16 ? 16 : alignof(T)) unsigned char bytes_[Count * sizeof(T)];
};

/// A value of any type as the 32-bit words that shuffles move.
template <class T>
struct words_in {
  static constexpr unsigned count = divide_up(sizeof(T), 4);

  words_in() = default;
  __device__ explicit words_in(const T& value) { std::memcpy(words, &value, sizeof(T)); }
  __device__ T value() const {
    T value;
    std::memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }

  unsigned words[count] = {};
};

template <class T>
__device__ T from_lane(const T& value, unsigned source) {
  words_in<T> moved(value);
#pragma unroll
  for (unsigned& word : moved.words) word = __shfl_sync(all_lanes, word, source);
  return moved.value();
}

template <class T>
__device__ T from_below(const T& value, unsigned distance) {
  words_in<T> moved(value);
#pragma unroll
  for (unsigned& word : moved.words) word = __shfl_up_sync(all_lanes, word, distance);
  return moved.value();
}

/// Gives each of the first `Lanes` lanes the total of those from `first` up to itself.
template <unsigned Lanes = warp_size, class Fold, class T>
__device__ T scan_lanes(const Fold& fold, T value, unsigned first = 0) {
#pragma unroll
  for (unsigned distance = 1; distance < Lanes; distance *= 2) {
    const T before = from_below(value, distance);
    if (lane() >= first + distance) value = fold.combine(before, value);
  }
  return value;
}

/// For scanning counts and sizes.
template <class T>
struct counting {
  using total = T;
  __device__ T combine(T a, T b) const { return a + b; }
};

template <class T>
__device__ T sum_lanes(T value) {
#if __CUDA_ARCH__ >= 800
  // One instruction adds up 32 bits, which leaves room for the carries of 27.
  if (__all_sync(all_lanes, static_cast<word>(value) >> 27 == 0))
    return __reduce_add_sync(all_lanes, static_cast<unsigned>(value));
#endif
#pragma unroll
  for (unsigned distance = 1; distance < warp_size; distance *= 2)
    value += __shfl_xor_sync(all_lanes, value, distance);
  return value;
}

}  // namespace twinfold::detail::segmented
