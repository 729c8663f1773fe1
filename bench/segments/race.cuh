#pragma once
#include <functional>
#include <map>
#include <string>

#include "core/gpu/runtime.hpp"

namespace bench {

using twinfold::gpu::check;
using twinfold::gpu::device_array;

/// One shape's arrays, all on the GPU.
struct arrays {
  int segments, items, runs;
  const int* sizes;
  const int* offsets;
  const int* ids;     ///< Also the sorted input for runs, and the keys for peers that need them.
  const int* values;  ///< Small whole numbers, so that sums agree in any order.
  const float* floats;
  int* spare[2];  ///< For a peer's steps. Each has room for the items, or for the offsets.
};

/// One call: ours first, and then peers, each of which must give what ours gave.
class race {
 public:
  /// `checked` is the length of the output, and `moved` all the words that the call must move.
  race(std::string call, std::size_t checked, std::size_t moved);

  template <class T = int>
  T* out() const {
    return reinterpret_cast<T*>(out_.data());
  }

  void run(const std::string& contestant, const std::function<void()>& work);

  /// For a peer that leaves out empty segments, or gives another form of the answer.
  void run_unchecked(const std::string& contestant, const std::function<void()>& work);

 private:
  std::string call_;
  std::size_t checked_;
  std::size_t moved_;
  device_array<int> out_{nullptr};
  device_array<int> expected_{nullptr};
};

/// Keeps what Thrust asks for, so that it is not timed with cudaMalloc.
class kept_memory {
 public:
  using value_type = char;

  char* allocate(std::ptrdiff_t size) {
    return blocks_.try_emplace(in_use_++, nullptr).first->second.reserve(size);
  }
  void deallocate(char*, std::size_t) { --in_use_; }

 private:
  std::map<int, device_array<char>> blocks_;
  int in_use_ = 0;
};

inline kept_memory& thrust_memory() {
  static kept_memory memory;
  return memory;
}

/// Runs one of CUB's algorithms with scratch that is kept.
inline void with_cub(auto&& algorithm) {
  static device_array<char> scratch(nullptr);
  twinfold::gpu::with_scratch(scratch, "run CUB", algorithm);
}

template <class Work>
__global__ void each_thread(std::size_t count, Work work) {
  const std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) work(index);
}

template <class Work>
void for_each_thread(std::size_t count, Work work) {
  each_thread<<<(count + 255) / 256, 256>>>(count, work);
}

void thrust_ids_from_offsets(const arrays& in, int* ids);

void ids_peers(race& call, const arrays& in, bool from_sizes);
void repeat_peers(race& call, const arrays& in);
void repeat_rows_peers(race& call, const arrays& in, int width);
void rank_peers(race& call, const arrays& in);
void run_counts_peers(race& call, const arrays& in);
void encode_peers(race& call, const arrays& in);
template <class T>
void reduce_peers(race& call, const arrays& in, const T* values);
template <class T>
void scan_peers(race& call, const arrays& in, const T* values);

}  // namespace bench
