#pragma once

namespace twinfold {

/// Gives back the GPU memory that calls on segments have kept. Once one has needed over 32 MiB of
/// scratch, as a sort may, all scratch is kept, since taking it again costs more than the call.
void release_scratch();

}  // namespace twinfold
