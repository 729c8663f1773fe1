#include "engine/gpu/placed_job.hpp"

#include <cstring>

#include "twinfold/io/detail/record_batch.hpp"
#include "twinfold/mapreduce/side_data.hpp"

namespace twinfold::gpu {

using detail::sealed_array;

placed_job::placed_job(const void* job, std::size_t size, cudaStream_t on)
    : bytes_(static_cast<const char*>(job), static_cast<const char*>(job) + size) {
  for (std::size_t at = 0; at + sizeof(sealed_array) <= size; at += alignof(sealed_array)) {
    sealed_array found;
    std::memcpy(&found, &bytes_[at], sizeof found);
    if (found.seal != sealed_array::seal_of(found.data, found.bytes) || found.bytes == 0) continue;
    char* copy = arrays_.emplace_back(on).reserve_exactly(found.bytes + detail::text_padding);
    upload(copy, found.data, found.bytes, on);
    found.data = copy;
    std::memcpy(&bytes_[at], &found, sizeof found);
  }
}

}  // namespace twinfold::gpu
