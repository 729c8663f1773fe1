#pragma once
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "formats/csv/opening/open_source.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {

/// Where a chunk comes from, which is all that a message about it needs.
struct chunk_origin {
  std::shared_ptr<const open_source> source;
  std::uint64_t order = 0;   ///< Rises through the whole input.
  std::uint64_t offset = 0;  ///< In the source.
  std::uint64_t first_line = 1;
  std::vector<anchor> anchors = {};  ///< One, and one more wherever tidying has dropped bytes.
};

/// Whole records, the last with its terminator, followed by `text_padding` readable bytes.
struct chunk {
  chunk_origin origin;
  std::span<char> text;
  bool may_have_quotes = false;
};

}  // namespace twinfold::detail
