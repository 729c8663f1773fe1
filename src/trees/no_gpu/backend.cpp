#include "trees/train/backend.hpp"

#include "core/gpu_support.hpp"
#include "trees/gpu_copy.hpp"
#include "trees/predict/predictor.hpp"
#include "trees/ranking/lambda_gradients.hpp"

namespace twinfold::trees {
namespace {

[[noreturn]] void refuse() {
  gpu::require_gpu();  // Which throws, with the reason.
  std::terminate();
}

}  // namespace

std::unique_ptr<array_reader> make_gpu_reader(const executor&) { refuse(); }
std::unique_ptr<backend> make_gpu_backend(const executor&, const backend_setup&) { refuse(); }
std::unique_ptr<lambda_gradients> make_gpu_lambdas(const executor&, const lambda_plan&) {
  refuse();
}
std::size_t free_gpu_memory() { refuse(); }
gpu_copy copy_to_gpu(const examples&) { refuse(); }
void predictor::on_gpu(const predicted_rows&, CUstream_st*) const { refuse(); }
void predictor::through_gpu(const predicted_rows&) const { refuse(); }

}  // namespace twinfold::trees
