// Brings terms of different types, units and zones to one form, and compares them.
#pragma once
#include "query/bind/term.hpp"

namespace twinfold::expr {

/// `accepted` has the bits of each `relation` that passes. Both throw refusal.
node_id compare(const term_builder& build, const term& left, const term& right, unsigned accepted);
/// Whether the first is among the others.
node_id is_in(const term_builder& build, std::span<const term> terms);

}  // namespace twinfold::expr
