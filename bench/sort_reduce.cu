// What tensors.py times beside `twinfold.group`, on the same device arrays: reading two columns,
// and grouping them as CUB's users do. Each function queues its work on the default stream, and
// returns CUDA's status.
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <cstdint>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

namespace {

/// A thread takes one vector of four keys, and two of two values. It writes only on a match that it
/// cannot rule out, so that the loads stay.
__global__ void read_vectors(const uint4* keys, const uint4* values, std::size_t key_vectors,
                             unsigned* sink) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= key_vectors) return;
  const auto folded = [](uint4 words) { return words.x ^ words.y ^ words.z ^ words.w; };
  if ((folded(keys[i]) ^ folded(values[i]) ^ folded(values[key_vectors + i])) == 0xDEADBEEF)
    *sink = 1;
}

template <class T>
struct total {
  T sum;
  std::int64_t count;
};

template <class T>
struct total_of_one {
  __host__ __device__ total<T> operator()(T value) const { return {value, 1}; }
};

template <class T>
struct add_totals {
  __host__ __device__ total<T> operator()(total<T> a, total<T> b) const {
    return {a.sum + b.sum, a.count + b.count};
  }
};

/// With no `scratch`, it only sets `scratch_size`, as CUB's own calls do.
template <class T>
cudaError_t sort_reduce(void* scratch, std::size_t* scratch_size, int rows, int key_bits,
                        const int* keys, const T* values, int* sorted_keys, T* sorted_values,
                        int* group_keys, total<T>* totals, int* groups) {
  std::size_t for_sort = *scratch_size;
  std::size_t for_reduce = *scratch_size;
  cudaError_t status = cub::DeviceRadixSort::SortPairs(scratch, for_sort, keys, sorted_keys, values,
                                                       sorted_values, rows, 0, key_bits);
  if (status != cudaSuccess) return status;
  status = cub::DeviceReduce::ReduceByKey(
      scratch, for_reduce, sorted_keys, group_keys,
      thrust::make_transform_iterator(sorted_values, total_of_one<T>{}), totals, groups,
      add_totals<T>{}, rows);
  *scratch_size = std::max(for_sort, for_reduce);
  return status;
}

}  // namespace

/// `rows` is a multiple of four.
extern "C" int read_columns(int rows, const uint4* keys, const uint4* values, unsigned* sink) {
  constexpr int block_size = 256;
  const int key_vectors = rows / 4;
  read_vectors<<<(key_vectors + block_size - 1) / block_size, block_size>>>(keys, values,
                                                                            key_vectors, sink);
  return cudaGetLastError();
}

extern "C" int sort_reduce_int64(void* scratch, std::size_t* scratch_size, int rows, int key_bits,
                                 const int* keys, const std::int64_t* values, int* sorted_keys,
                                 std::int64_t* sorted_values, int* group_keys, void* totals,
                                 int* groups) {
  return sort_reduce(scratch, scratch_size, rows, key_bits, keys, values, sorted_keys,
                     sorted_values, group_keys, static_cast<total<std::int64_t>*>(totals), groups);
}

extern "C" int sort_reduce_float64(void* scratch, std::size_t* scratch_size, int rows, int key_bits,
                                   const int* keys, const double* values, int* sorted_keys,
                                   double* sorted_values, int* group_keys, void* totals,
                                   int* groups) {
  return sort_reduce(scratch, scratch_size, rows, key_bits, keys, values, sorted_keys,
                     sorted_values, group_keys, static_cast<total<double>*>(totals), groups);
}
