// Contexts that last from call to call, with their threads, pinned buffers and device memory.
// Both functions need the GIL, which is their lock.
#pragma once
#include "twinfold/core/context.hpp"

namespace twinfold::python {

/// The context of a recent call whose options settled to the same, or else a new one. Calls that
/// run on it at the same time share its limits on memory.
/// A context starts one GPU, so columns that are on another get one of their own.
context kept_context(context_options options, int gpu);

/// Forgets them all. Each ends with the last call or result that uses it.
void release_contexts();

}  // namespace twinfold::python
