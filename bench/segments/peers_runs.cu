#include <thrust/execution_policy.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/scan.h>
#include <thrust/unique.h>

#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "race.cuh"

namespace bench {

/// A tree of run boundaries with 32 children to a node, and a warp for each node. Going up, a node
/// learns the first and last boundaries under it; going down, the nearest ones on each side.
struct boundary_tree {
  static constexpr unsigned all = ~0u;
  static constexpr int none = -1;

  /// A child's first and last boundaries. A leaf is an item, and a boundary if it starts a run.
  __device__ int2 child(int at) const {
    if (at >= count) return {none, none};
    if (children != nullptr) return children[at];
    return at == 0 || values[at] != values[at - 1] ? int2{at, at} : int2{none, none};
  }

  __device__ void up(int at) const {
    const int2 own = child(at);
    const unsigned marked = __ballot_sync(all, own.x != none);
    const int2 outer = {__shfl_sync(all, own.x, __ffs(marked) - 1),
                        __shfl_sync(all, own.y, 31 - __clz(marked))};
    if (at % 32 == 0) parents[at / 32] = outer;
  }

  __device__ void down(int at) const {
    const int2 own = child(at);
    const int2 around = count <= 32 ? int2{0, items} : parents[at / 32];
    const unsigned marked = __ballot_sync(all, own.x != none);
    const unsigned left = marked & ((1u << at % 32) - 1);
    const unsigned right = marked & (~1u << at % 32);
    const int last = __shfl_sync(all, own.y, 31 - __clz(left));
    const int first = __shfl_sync(all, own.x, __ffs(right) - 1);
    const int2 nearest = {left != 0 ? last : around.x, right != 0 ? first : around.y};
    if (at >= count) return;
    if (children != nullptr)
      children[at] = nearest;
    else
      counts[at] = nearest.y - (own.x != none ? at : nearest.x);
  }

  void sweep() const {
    const int nodes = (count + 31) / 32;
    if (nodes > 1) {
      for_each_thread(nodes * 32, [*this] __device__(std::size_t at) { up(at); });
      boundary_tree{values, counts, items, parents, nodes, parents + nodes}.sweep();
    }
    for_each_thread(nodes * 32, [*this] __device__(std::size_t at) { down(at); });
  }

  const int* values;
  int* counts;
  int items;
  int2* children;
  int count;
  int2* parents;
};

void run_counts_peers(race& call, const arrays& in) {
  // Ranks going forwards, and then the last rank of each run carried backwards.
  const thrust::constant_iterator<int> ones(1);
  const auto keys_back = thrust::make_reverse_iterator(in.ids + in.items);
  const auto counts_back = thrust::make_reverse_iterator(call.out() + in.items);
  call.run("CUB two scans by key", [&] {
    with_cub([&](void* scratch, std::size_t& size) {
      return cub::DeviceScan::InclusiveSumByKey(scratch, size, in.ids, ones, call.out(), in.items);
    });
    with_cub([&](void* scratch, std::size_t& size) {
      return cub::DeviceScan::InclusiveScanByKey(scratch, size, keys_back, counts_back, counts_back,
                                                 cuda::maximum<int>(), in.items);
    });
  });
  call.run("Thrust two scans by key", [&] {
    const auto policy = thrust::cuda::par_nosync(thrust_memory());
    thrust::inclusive_scan_by_key(policy, in.ids, in.ids + in.items, ones, call.out());
    thrust::inclusive_scan_by_key(policy, keys_back, keys_back + in.items, counts_back, counts_back,
                                  cuda::std::equal_to<int>(), cuda::maximum<int>());
  });
  call.run("tree sweep", [&] {
    boundary_tree{in.ids,  call.out(), in.items,
                  nullptr, in.items,   reinterpret_cast<int2*>(in.spare[0])}
        .sweep();
  });
}

void encode_peers(race& call, const arrays& in) {
  const thrust::counting_iterator<int> places(0);
  call.run("CUB encode", [&] {
    with_cub([&](void* scratch, std::size_t& size) {
      return cub::DeviceRunLengthEncode::Encode(scratch, size, in.ids, call.out(), in.spare[0],
                                                in.spare[1], in.items);
    });
  });
  call.run("CUB unique by key", [&] {
    with_cub([&](void* scratch, std::size_t& size) {
      return cub::DeviceSelect::UniqueByKey(scratch, size, in.ids, places, call.out(), in.spare[0],
                                            in.spare[1], in.items);
    });
  });
  call.run("Thrust unique by key", [&] {
    thrust::unique_by_key_copy(thrust::cuda::par_nosync(thrust_memory()), in.ids, in.ids + in.items,
                               places, call.out(), in.spare[0]);
  });
}

}  // namespace bench
