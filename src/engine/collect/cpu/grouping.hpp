#pragma once
#include "engine/table.hpp"

namespace twinfold::cpu {

/// The keys of `pairs` in order, each with its values in the order of the blocks. With
/// `with_turns`, each value's tag is the turn of its block.
detail::table group_pairs(detail::pair_list pairs, const detail::key_order& order, bool with_turns,
                          detail::thread_pool& threads);

/// One table of two that were grouped with turns. A key of both gets their values in turn.
detail::table merge_groups(detail::table some, detail::table others, const detail::key_order& order,
                           detail::thread_pool& threads);

}  // namespace twinfold::cpu
