// The order in which scatter_reduce combines single items, for both devices.
//
// A segment's items, in their order, are cut into runs of 256 and a shorter rest. Each is folded
// from left to right. The totals of the whole runs are reduced by this same rule, and the rest's
// total is added last. So the bits depend on the segment's own items alone, a CPU needs one pass
// with a total and a count for each segment, and a GPU can give each run of a hub its own thread.
#pragma once

namespace twinfold::detail::segmented {

inline constexpr unsigned scatter_run_bits = 8;
inline constexpr unsigned scatter_run = 1 << scatter_run_bits;

}  // namespace twinfold::detail::segmented
