#pragma once
#include <cub/device/device_merge_sort.cuh>

#include "twinfold/mapreduce/detail/gpu_job.hpp"
#include "twinfold/mapreduce/detail/key_order.hpp"

namespace twinfold::gpu {

struct in_plain_order {
  detail::plain_order order;
  key_source source;

  __device__ bool operator()(sorted_key a, sorted_key b) const {
    if (a.hint != b.hint) return a.hint < b.hint;
    const int side = detail::compare_keys(order, source.key(a.index), source.key(b.index));
    return side != 0 ? side < 0 : source.tag(a.index) < source.tag(b.index);
  }
};

template <class Job>
struct in_job_order {
  Job job;
  key_source source;

  __device__ bool operator()(sorted_key a, sorted_key b) const {
    constexpr detail::plain_order ties = detail::plain_order_of<typename Job::key>;
    const int side = detail::compare_by_job(job, source.key(a.index), source.key(b.index));
    return side != 0 ? side < 0 : in_plain_order{ties, source}(a, b);
  }
};

template <class Order>
cudaError_t sort_keys(const sort_arguments& arguments, const Order& order, cudaStream_t stream) {
  return cub::DeviceMergeSort::SortKeys(arguments.scratch, *arguments.scratch_size, arguments.keys,
                                        arguments.count, order, stream);
}

}  // namespace twinfold::gpu
