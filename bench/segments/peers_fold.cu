// Peers "by key" need a key for each item. CUB is given them, untimed; Thrust starts from the
// offsets, as Twinfold does. Both leave out the totals of empty segments.
#include <thrust/execution_policy.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "race.cuh"

namespace bench {

template <class T>
void reduce_peers(race& call, const arrays& in, const T* values) {
  T* const sums = call.out<T>();
  call.run("CUB segmented", [&] {
    with_cub([&](void* scratch, std::size_t& size) {
      return cub::DeviceSegmentedReduce::Sum(scratch, size, values, sums, in.segments, in.offsets,
                                             in.offsets + 1);
    });
  });
  call.run_unchecked("CUB by key (keys given)", [&] {
    with_cub([&](void* scratch, std::size_t& size) {
      return cub::DeviceReduce::ReduceByKey(scratch, size, in.ids, thrust::make_discard_iterator(),
                                            values, sums, in.spare[0], cuda::std::plus<T>(),
                                            in.items);
    });
  });
  call.run_unchecked("Thrust by key", [&] {
    thrust_ids_from_offsets(in, in.spare[0]);
    thrust::reduce_by_key(thrust::cuda::par_nosync(thrust_memory()), in.spare[0],
                          in.spare[0] + in.items, values, thrust::make_discard_iterator(), sums);
  });
}

template <class T>
void scan_peers(race& call, const arrays& in, const T* values) {
  call.run("CUB by key (keys given)", [&] {
    with_cub([&](void* scratch, std::size_t& size) {
      return cub::DeviceScan::InclusiveSumByKey(scratch, size, in.ids, values, call.out<T>(),
                                                in.items);
    });
  });
  call.run("Thrust by key", [&] {
    thrust_ids_from_offsets(in, in.spare[0]);
    thrust::inclusive_scan_by_key(thrust::cuda::par_nosync(thrust_memory()), in.spare[0],
                                  in.spare[0] + in.items, values, call.out<T>());
  });
}

template void reduce_peers(race&, const arrays&, const int*);
template void reduce_peers(race&, const arrays&, const float*);
template void scan_peers(race&, const arrays&, const int*);
template void scan_peers(race&, const arrays&, const float*);

}  // namespace bench
