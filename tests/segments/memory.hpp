#pragma once
#include <cstddef>
#include <memory>

namespace test {

std::shared_ptr<char> allocate_on_gpu(std::size_t size);

/// In any direction, after all work so far.
void copy_with_gpu(void* to, const void* from, std::size_t size);

}  // namespace test
