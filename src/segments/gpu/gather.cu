// Copies the rows that some ids name. Threads side by side take neighbouring words, whatever the
// width, so narrow rows fill a warp as well as wide ones.
#include "segments/gpu/row_words.cuh"
#include "segments/gpu_calls.hpp"
#include "twinfold/segments/detail/gpu_pieces.cuh"

namespace twinfold::detail::segmented {
namespace {

constexpr unsigned words_per_gatherer = 4;

template <class Word>
__global__ void __launch_bounds__(block_size)
    gather_words(const Word* values, const row_source<Word> source, std::size_t width,
                 std::size_t words, Word* results) {
  const std::size_t first = std::size_t{blockIdx.x} * words_per_gatherer * block_size + threadIdx.x;
  std::size_t places[words_per_gatherer];
#pragma unroll
  for (unsigned i = 0; i < words_per_gatherer; ++i) {
    const std::size_t at = lesser(first + i * block_size, words - 1);
    const std::size_t item = at / width;
    places[i] = source.row_of(item) * width + (at - item * width);
  }
  Word loaded[words_per_gatherer];
#pragma unroll
  for (unsigned i = 0; i < words_per_gatherer; ++i) loaded[i] = values[places[i]];
#pragma unroll
  for (unsigned i = 0; i < words_per_gatherer; ++i)
    if (first + i * block_size < words) results[first + i * block_size] = loaded[i];
}

}  // namespace

void gather_on_gpu(gpu_stream stream, input_array values, index_view index, output_array results) {
  with_row_word(values, results, [&]<class Word>(Word) {
    const std::size_t width = values.row_bytes() / sizeof(Word);
    const std::size_t words = results.rows * width;
    launch_blocks(gather_words<Word>, divide_up(words, words_per_gatherer * block_size), stream,
                  values.as<Word>().data, source_of<Word>({values, index}), width, words,
                  results.as<Word>().data);
  });
}

}  // namespace twinfold::detail::segmented
