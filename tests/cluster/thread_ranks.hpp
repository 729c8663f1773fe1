#pragma once
#include <cstddef>
#include <functional>

#include "twinfold/cluster/communicator.hpp"

namespace test {

/// Runs `body` on `count` threads that are each a rank, so that no launcher is needed.
void on_ranks(std::size_t count, const std::function<void(twinfold::communicator&)>& body);

}  // namespace test
