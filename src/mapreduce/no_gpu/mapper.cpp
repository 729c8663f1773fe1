#include <stdexcept>

#include "mapreduce/gpu_mapper.hpp"

namespace twinfold::gpu {

std::unique_ptr<mapper> make_mapper(session& /*gpu*/, const detail::combiner& /*with*/,
                                    const mapper::settings& /*chosen*/) {
  throw std::logic_error("a build without CUDA has no GPU session");
}

}  // namespace twinfold::gpu
