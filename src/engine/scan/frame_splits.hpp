#pragma once
#include <memory>

#include "engine/scan/split_source.hpp"

namespace twinfold::detail {

/// The ranks take stretches of a frame's rows in turn, and one stretch each of Parquet's.
struct frame_share {
  std::size_t rank = 0;
  std::size_t ranks = 1;
  bool numbers_chunks = false;  ///< As `numbered_splits` does. Only for Parquet.

  // What the run has found.
  std::uint64_t rows = 0;
  std::uint64_t first_bad_row = 0;
};

/// For a plan whose one source is a `column_source`. Its lines and words are its one column's.
/// `share` must last.
std::unique_ptr<split_source> splits_of_frame(const input_plan& plan, context_state& ctx,
                                              frame_share& share);

}  // namespace twinfold::detail
