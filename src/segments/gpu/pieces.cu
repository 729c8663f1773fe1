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

std::size_t firsts_needed(const tiling& tiles, gpu_pieces::options wanted) {
  const bool is_small = tiles.tiles() <= wanted.most_counting_tiles && tiles.spares() == 0 &&
                        tiles.segments() <= most_counted_segments;
  return is_small ? 0 : tiles.tiles() + 1;
}

}  // namespace

gpu_pieces::gpu_pieces(const tiling& shape, options wanted, cudaStream_t stream)
    : tiles_(shape),
      memory_((wanted.zeroed_words + firsts_needed(shape, wanted)) * sizeof(word), stream) {
  const std::size_t count = firsts_needed(shape, wanted);
  if (count == 0) return;
  index_t* firsts = memory_.as<index_t>() + wanted.zeroed_words;
  tiles_.firsts = firsts;
  gpu::check(gpu::launch(find_firsts, count, stream, shape, firsts, zeroed(), wanted.zeroed_words),
             "search offsets");
}

void launch_erased(const void* kernel, dim3 blocks, blocks_start start, cudaStream_t stream,
                   void** arguments) {
  gpu::check(start == blocks_start::together
                 ? cudaLaunchCooperativeKernel(kernel, blocks, block_size, arguments, 0, stream)
                 : cudaLaunchKernel(kernel, blocks, block_size, arguments, 0, stream),
             "start a kernel");
}

}  // namespace twinfold::detail::segmented
