#pragma once
#include "twinfold/segments/detail/calls.hpp"
#include "twinfold/segments/detail/cpu_pieces.hpp"
#include "twinfold/segments/detail/user_code.hpp"

namespace twinfold {
inline namespace TWINFOLD_DETAIL_COMPILED_FOR {

/// Calls visit(segment, rank in the segment, index) once for each of `items` items, with index_t
/// arguments, from many threads and in no order. `offsets` is checked as expand.hpp describes.
///
/// For the GPU, `visit` is trivially copyable and TWINFOLD_HOST_DEVICE, and nvcc compiles the call.
template <class Visit>
void for_each_item(const executor& on, index_view offsets, std::size_t items, const Visit& visit) {
  using namespace detail::segmented;
  if (!check_for_each_item(on, offsets, items)) return;
  if (on.is_gpu()) return visit_items_on_gpu(on.stream(), offsets, items, visit);

  constexpr std::size_t bytes_per_visit = 64;  // A guess, which makes tasks of 16,384 items.
  const cpu_pieces pieces(on, task_tiling(offsets, items, bytes_per_visit), bytes_per_visit);
  pieces.for_each([&](const piece& part) {
    for_each_part(pieces.tiles(), part,
                  [&](index_t segment, index_t start, index_t begin, index_t end) {
                    for (index_t index = begin; index < end; ++index)
                      visit(segment, index - start, index_t{index});
                  });
  });
}

/// The same for as many items as the last offset says, which means a wait for the GPU.
template <class Visit>
void for_each_item(const executor& on, index_view offsets, const Visit& visit) {
  for_each_item(on, offsets, detail::segmented::last_offset(on, offsets), visit);
}

}  // namespace TWINFOLD_DETAIL_COMPILED_FOR
}  // namespace twinfold
