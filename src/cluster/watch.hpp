#pragma once
#include <exception>
#include <functional>

#include "twinfold/cluster/communicator.hpp"

namespace twinfold::detail {

/// What work may throw once it has been told to stop. It counts as no failure.
struct stopped_by_other_rank : std::exception {};

/// Runs long `work`, which uses no other rank, on a thread of its own, while this one keeps in
/// touch with them. Once one has failed it calls `stop`, perhaps often, to end the work early.
///
/// Bad input on a higher rank stops it only after two seconds, in which it may find some that comes
/// sooner. Returns when all ranks are done, with what its own work threw.
std::exception_ptr watch_work(communicator& ranks, const std::function<void()>& work,
                              const std::function<void()>& stop);

}  // namespace twinfold::detail
