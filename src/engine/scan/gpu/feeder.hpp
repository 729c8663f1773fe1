#pragma once
#include "core/gpu/session.hpp"
#include "engine/scan/gpu/batch_ring.hpp"
#include "engine/scan/gpu_mapper.hpp"

namespace twinfold::gpu {

/// Feeds `ring` from two pinned spaces, so that its worker reads into one while the other is
/// copied. `on_host` gets a chunk that the ring has no room for.
std::unique_ptr<feeder> make_ring_feeder(session& gpu, batch_ring& ring, std::size_t space_size,
                                         map_on_host on_host, batch_ring::processor process);

}  // namespace twinfold::gpu
