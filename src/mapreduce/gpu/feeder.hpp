#pragma once
#include "core/gpu/session.hpp"
#include "mapreduce/gpu/batch_ring.hpp"
#include "mapreduce/gpu_mapper.hpp"

namespace twinfold::gpu {

/// Feeds `ring` from two pinned spaces, so that its worker reads into one while the other is
/// copied.
std::unique_ptr<feeder> make_ring_feeder(session& gpu, const mapper& owner, batch_ring& ring,
                                         std::size_t space_size, batch_ring::processor process);

}  // namespace twinfold::gpu
