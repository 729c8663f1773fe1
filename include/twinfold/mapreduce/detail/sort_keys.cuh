#pragma once
#include <cub/device/device_merge_sort.cuh>

#include "twinfold/mapreduce/detail/gpu_job.hpp"
#include "twinfold/mapreduce/detail/key_order.hpp"

namespace twinfold::gpu {

struct in_plain_order {
  detail::plain_order order;

  __device__ bool operator()(const sorted_key& a, const sorted_key& b) const {
    if (a.head != b.head) return a.head < b.head;
    const int rest = detail::key_head::goes_on(order, a.head)
                         ? detail::compare_keys(order, a.key(), b.key(), detail::key_head::step)
                         : 0;
    return rest != 0 ? rest < 0 : a.label < b.label;
  }
};

template <class Job>
struct in_job_order {
  Job job;

  __device__ bool operator()(const sorted_key& a, const sorted_key& b) const {
    constexpr detail::plain_order ties = detail::plain_order_of<typename Job::key>;
    const int chosen = detail::compare_by_job(job, a.key(), b.key());
    return chosen != 0 ? chosen < 0 : in_plain_order{ties}(a, b);
  }
};

template <class Order>
cudaError_t sort_keys(const sort_arguments& arguments, const Order& order, cudaStream_t stream) {
  return cub::DeviceMergeSort::SortKeys(arguments.scratch, *arguments.scratch_size, arguments.keys,
                                        arguments.count, order, stream);
}

}  // namespace twinfold::gpu
