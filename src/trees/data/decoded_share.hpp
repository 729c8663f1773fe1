// One pass over a rank's share of a table. The columns' types are guessed from its start, and the
// pass counts the kinds of all cells, since a model must not depend on the order of the rows. Only
// a wrong guess or a bad cell makes a second pass, with the types that the counts give.
#pragma once
#include <vector>

#include "trees/data/row_decoder.hpp"
#include "trees/train/cpu/workers.hpp"
#include "twinfold/core/context.hpp"

namespace twinfold::trees {

/// What one thread has read: rows as `row_decoder::decode` writes them.
struct decoded_part {
  struct block {
    large_array<float> cells;
    std::size_t size = 0;
  };

  decoding_notes notes;
  std::vector<block> blocks = {};
};

/// Settles `is_text` where it `is_guessed`, and adds what the reading finds to `stats`.
std::vector<decoded_part> decode_share(const table_input& table,
                                       std::vector<column_reading>& columns, const context& ctx,
                                       communicator& ranks, statistics& stats);

}  // namespace twinfold::trees
