// A build without CUDA cannot start a session, so nothing gets as far as this.
#include "query/device_aggregator.hpp"

namespace twinfold::gpu {

// NOLINTBEGIN(performance-unnecessary-value-param): the real one keeps it.
std::unique_ptr<aggregator> make_aggregator(const detail::group_query& /*query*/,
                                            const detail::run_scope& /*scope*/,
                                            std::function<void()> /*take*/) {
  std::terminate();
}
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace twinfold::gpu
