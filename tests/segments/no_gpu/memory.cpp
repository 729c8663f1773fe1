#include "segments/memory.hpp"

#include <stdexcept>

namespace test {

std::shared_ptr<char> allocate_on_gpu(std::size_t) { throw std::logic_error("no CUDA"); }

void copy_with_gpu(void*, const void*, std::size_t) { throw std::logic_error("no CUDA"); }

}  // namespace test
