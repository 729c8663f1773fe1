// The cutting of work that both devices share, with tiles so small that every case is common.
#include "twinfold/segments/detail/pieces.hpp"

#include <gtest/gtest.h>

#include "segments/support.hpp"
#include "support/generators.hpp"

namespace {

using namespace twinfold::detail::segmented;
using twinfold::index_t;

std::vector<piece> busy_pieces(const std::vector<index_t>& offsets, index_t items) {
  tiling tiles(offsets, items, /*log_tile=*/2, /*log_chunk=*/1);
  std::vector<index_t> firsts;
  for (index_t tile = 0; tile <= tiles.tiles(); ++tile)
    firsts.push_back(tiles.find_first(tile, 0, tiles.segments() - 1));
  tiles.firsts = firsts.data();
  std::vector<piece> pieces;
  for (index_t index = 0; index < tiles.pieces(); ++index)
    if (!tiles[index].is_idle()) pieces.push_back(tiles[index]);
  return pieces;
}

TEST(Pieces, CoverEachItemAndSegmentOnceWithBoundedWork) {
  EXPECT_TRUE(rc::check([] {
    const auto sizes = *rc::gen::nonEmpty(rc::gen::container<std::vector<index_t>>(
        rc::gen::element<index_t>(0, 0, 0, 0, 0, 0, 1, 1, 2, 9)));
    const std::vector<index_t> offsets = test::offsets_of(sizes);
    std::vector<int> items(offsets.back()), segments(sizes.size());
    for (const piece& part : busy_pieces(offsets, offsets.back())) {
      RC_ASSERT(part.count <= 4u);
      RC_ASSERT(offsets[part.first] <= part.base + part.begin);
      RC_ASSERT(offsets[part.last()] <= part.base + part.end);
      for (unsigned at = part.begin; at < part.end; ++at) ++items.at(part.base + at);
      for (index_t segment = part.first; segment < part.last(); ++segment) ++segments.at(segment);
    }
    RC_ASSERT(items == std::vector<int>(items.size(), 1));
    RC_ASSERT(segments == std::vector<int>(segments.size(), 1));
  }));
}

TEST(Pieces, StayInBoundsWhateverTheOffsetsHold) {
  EXPECT_TRUE(rc::check([] {
    auto offsets = *rc::gen::container<std::vector<index_t>>(
        rc::gen::oneOf(rc::gen::inRange<index_t>(-3, 50), rc::gen::arbitrary<index_t>()));
    offsets.resize(offsets.size() + 2);
    const auto items = test::any_from<index_t>(0, 40);
    for (const piece& part : busy_pieces(offsets, items)) {
      RC_ASSERT(part.base + part.tile_size <= items);
      RC_ASSERT(std::max(part.begin, part.end) <= part.tile_size);
      RC_ASSERT(part.first + 1 < std::ssize(offsets));
      RC_ASSERT(std::max(part.last(), part.open) < std::ssize(offsets));
    }
  }));
}

}  // namespace
