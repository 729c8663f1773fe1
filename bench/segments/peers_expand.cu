#include <thrust/binary_search.h>
#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/gather.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/scan.h>
#include <thrust/scatter.h>
#include <thrust/tabulate.h>

#include <cub/device/device_copy.cuh>
#include <cub/device/device_scan.cuh>

#include "race.cuh"

namespace bench {

auto policy() { return thrust::cuda::par_nosync(thrust_memory()); }

const thrust::counting_iterator<int> from_zero(0);

/// Where each segment starts. The last one's end is not written, since the sizes give it.
const int* cub_starts(const arrays& in) {
  with_cub([&](void* scratch, std::size_t& size) {
    return cub::DeviceScan::ExclusiveSum(scratch, size, in.sizes, in.spare[0], in.segments);
  });
  return in.spare[0];
}

const int* thrust_starts(const arrays& in) {
  thrust::exclusive_scan(policy(), in.sizes, in.sizes + in.segments, in.spare[0]);
  return in.spare[0];
}

void thrust_search(const arrays& in, const int* starts, int* ids) {
  thrust::upper_bound(policy(), starts + 1, starts + in.segments, from_zero, from_zero + in.items,
                      ids);
}

void thrust_scatter_and_scan(const arrays& in, const int* starts, int* ids) {
  thrust::fill_n(policy(), ids, in.items, 0);
  thrust::scatter_if(policy(), from_zero, from_zero + in.segments, starts, in.sizes, ids);
  thrust::inclusive_scan(policy(), ids, ids + in.items, ids, cuda::maximum<int>());
}

/// The faster of the two ways, for the peers that need keys.
void thrust_ids_from_offsets(const arrays& in, int* ids) {
  in.items < 1 << 20 ? thrust_search(in, in.offsets, ids)
                     : thrust_scatter_and_scan(in, in.offsets, ids);
}

/// Repeats values[segment], or the segment's number where there are no values.
struct same_value {
  __host__ __device__ auto operator()(int segment) const {
    return thrust::constant_iterator<int>(values != nullptr ? values[segment] : segment);
  }
  const int* values;
};

struct start_in {
  __host__ __device__ int* operator()(int start) const { return items + start; }
  int* items;
};

void cub_batched_copy(const arrays& in, const int* starts, const int* values, int* items) {
  with_cub([&](void* scratch, std::size_t& size) {
    return cub::DeviceCopy::Batched(
        scratch, size, thrust::make_transform_iterator(from_zero, same_value{values}),
        thrust::make_transform_iterator(starts, start_in{items}), in.sizes, in.segments);
  });
}

/// Each of `threads` neighbours takes every so-manyth item of a segment.
template <int Threads>
void fill_segments(const arrays& in, const int* starts, int* ids) {
  for_each_thread(std::size_t{Threads} * in.segments,
                  [=, sizes = in.sizes] __device__(std::size_t thread) {
                    const auto segment = static_cast<int>(thread / Threads);
                    int* const own = ids + starts[segment];
                    const int size = sizes[segment];
                    for (int rank = thread % Threads; rank < size; rank += Threads)
                      own[rank] = segment;
                  });
}

/// A warp for each segment, or for a few giants a share of the whole GPU.
void fill_in_parallel(const arrays& in, const int* starts, int* ids) {
  in.items / in.segments < 1 << 20 ? fill_segments<32>(in, starts, ids)
                                   : fill_segments<1 << 20>(in, starts, ids);
}

/// Marks are added, which keeps it right for empty segments.
void mark_and_scan(const arrays& in, const int* starts, int* ids) {
  check(cudaMemsetAsync(ids, 0, (in.items + std::size_t{1}) * sizeof(int)), "clear marks");
  for_each_thread(in.segments, [=] __device__(std::size_t segment) {
    if (segment > 0) atomicAdd(ids + starts[segment], 1);
  });
  with_cub([&](void* scratch, std::size_t& size) {
    return cub::DeviceScan::InclusiveSum(scratch, size, ids, ids, in.items);
  });
}

void ids_peers(race& call, const arrays& in, bool from_sizes) {
  const auto starts = [&](auto scan) { return from_sizes ? scan(in) : in.offsets; };
  call.run("CUB batched copy",
           [&] { cub_batched_copy(in, starts(cub_starts), nullptr, call.out()); });
  call.run("Thrust search", [&] { thrust_search(in, starts(thrust_starts), call.out()); });
  call.run("Thrust scatter and scan",
           [&] { thrust_scatter_and_scan(in, starts(thrust_starts), call.out()); });
  call.run("thread per segment", [&] { fill_segments<1>(in, starts(cub_starts), call.out()); });
  call.run("fill per segment", [&] { fill_in_parallel(in, starts(cub_starts), call.out()); });
  call.run("mark and scan", [&] { mark_and_scan(in, starts(cub_starts), call.out()); });
}

void repeat_peers(race& call, const arrays& in) {
  call.run("CUB batched copy",
           [&] { cub_batched_copy(in, cub_starts(in), in.values, call.out()); });
  for (const auto& [name, find_ids] : {std::pair{"Thrust search", &thrust_search},
                                       {"Thrust scatter and scan", &thrust_scatter_and_scan}}) {
    call.run(name, [&] {
      find_ids(in, thrust_starts(in), in.spare[1]);
      thrust::gather(policy(), in.spare[1], in.spare[1] + in.items, in.values, call.out());
    });
  }
}

struct quad_of_row {
  __device__ float4 operator()(unsigned at) const {
    return values[ids[at / quads] * quads + at % quads];
  }
  const float4* values;
  const int* ids;
  unsigned quads;
};

void repeat_rows_peers(race& call, const arrays& in, int width) {
  call.run("Thrust search", [&] {
    thrust_search(in, thrust_starts(in), in.spare[1]);
    const quad_of_row quad{reinterpret_cast<const float4*>(in.floats), in.spare[1], width / 4u};
    thrust::tabulate(policy(), call.out<float4>(), call.out<float4>() + in.items * quad.quads,
                     quad);
  });
}

struct rank_by_search {
  __device__ int operator()(int at) const {
    return at - thrust::upper_bound(thrust::seq, offsets, offsets + segments, at)[-1];
  }
  const int* offsets;
  int segments;
};

void rank_peers(race& call, const arrays& in) {
  call.run("Thrust search", [&] {
    thrust::tabulate(policy(), call.out(), call.out() + in.items,
                     rank_by_search{in.offsets, in.segments});
  });
  call.run("CUB by key (keys given)", [&] {
    with_cub([&](void* scratch, std::size_t& size) {
      return cub::DeviceScan::ExclusiveSumByKey(
          scratch, size, in.ids, thrust::constant_iterator<int>(1), call.out(), in.items);
    });
  });
}

}  // namespace bench
