#include "twinfold/segments/detail/gpu_pieces.cuh"

namespace twinfold::detail::segmented {
namespace {

__global__ void __launch_bounds__(block_size)
    find_firsts(const tiling tiles, index_t* firsts, word* zeroed, std::size_t zeroed_words) {
  const std::size_t threads = std::size_t{gridDim.x} * block_size;
  for (std::size_t at = gpu::thread_index(); at < zeroed_words; at += threads) zeroed[at] = 0;
  const auto tile = static_cast<index_t>(gpu::thread_index());
  if (tile <= tiles.tiles()) firsts[tile] = tiles.find_first(tile, 0, tiles.segments() - 1);
}

}  // namespace

gpu_pieces::gpu_pieces(const tiling& shape, cudaStream_t stream, std::size_t zeroed_words)
    : tiles_(shape), memory_((zeroed_words + shape.tiles() + 1) * sizeof(word), stream) {
  index_t* firsts = memory_.as<index_t>() + zeroed_words;
  tiles_.firsts = firsts;
  tiles_.ahead = tiles_to_prefetch();
  gpu::check(
      gpu::launch(find_firsts, shape.tiles() + 1, stream, shape, firsts, zeroed(), zeroed_words),
      "search offsets");
}

}  // namespace twinfold::detail::segmented
