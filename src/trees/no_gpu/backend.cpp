#include "trees/train/backend.hpp"

#include "core/gpu_support.hpp"
#include "trees/gpu_copy.hpp"
#include "trees/predict/forest.hpp"

namespace twinfold::trees {
namespace {

[[noreturn]] void refuse() {
  gpu::require_gpu();  // Which throws, with the reason.
  std::terminate();
}

}  // namespace

std::unique_ptr<array_reader> make_gpu_reader(const executor&) { refuse(); }
std::unique_ptr<backend> make_gpu_backend(const executor&, const backend_setup&) { refuse(); }
std::size_t free_gpu_memory() { refuse(); }
gpu_copy copy_to_gpu(const examples&) { refuse(); }
void predict_on_gpu(const forest_call&, CUstream_st*) { refuse(); }
void predict_through_gpu(const forest_call&) { refuse(); }

}  // namespace twinfold::trees
