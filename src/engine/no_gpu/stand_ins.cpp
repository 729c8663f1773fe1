// A build without CUDA cannot start a session, so nothing gets as far as these.
#include "engine/scan/gpu_mapper.hpp"

namespace twinfold::gpu {

std::unique_ptr<mapper> make_mapper(session& /*gpu*/, sink& /*into*/,
                                    const mapper::settings& /*chosen*/) {
  std::terminate();
}

// NOLINTBEGIN(performance-unnecessary-value-param): the real ones keep it.
std::unique_ptr<combining_sink> make_combining_sink(const detail::combiner& /*with*/,
                                                    std::function<void()> /*take*/) {
  std::terminate();
}

std::unique_ptr<collecting_sink> make_collecting_sink(const detail::erased_job& /*job*/,
                                                      std::function<void()> /*take*/) {
  std::terminate();
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace twinfold::gpu
