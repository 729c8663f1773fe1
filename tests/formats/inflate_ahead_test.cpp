// The reference is libdeflate, which shares no code with the decoder.
#include "formats/bytes/inflate_ahead.hpp"

#include <gtest/gtest.h>
#include <libdeflate.h>

#include <random>

#include "formats/bytes/deflate_blocks.hpp"

namespace {

using namespace twinfold::detail;

std::string deflate_at(int level, std::string_view text) {
  libdeflate_compressor* const compressor = libdeflate_alloc_compressor(level);
  std::string packed(libdeflate_deflate_compress_bound(compressor, text.size()), '\0');
  packed.resize(libdeflate_deflate_compress(compressor, text.data(), text.size(), packed.data(),
                                            packed.size()));
  libdeflate_free_compressor(compressor);
  return packed;
}

/// Words of any bytes, which recur from all over a window.
std::string recurring_words(std::size_t size) {
  std::mt19937 random(7);
  std::vector<std::string> words(3000);
  for (std::string& each : words)
    while (each.size() < 3 || random() % 6 != 0) each += static_cast<char>(random());
  std::string text;
  while (text.size() < size) text += words[random() % words.size()];
  return text;
}

std::string output_of(inflate_ahead& ahead) {
  std::string all;
  for (std::string part(50'000, '\0'); ahead.has_output();)
    all += part.substr(0, ahead.take_output(part));
  return all;
}

class InflateAhead : public testing::Test {
 protected:
  static constexpr inflate_ahead::shape cut{3, 300'000, 2 << 20};
  const std::string text_ = recurring_words(7'000'000);
  std::string window_ = std::string(deflate_window, '\0');
  inflate_ahead ahead_;
};

TEST_F(InflateAhead, GoesThroughAStreamUpToItsLastPiece) {
  for (const int level : {1, 6}) {
    const std::string packed = deflate_at(level, text_);
    std::string found;
    std::size_t bit = 0;
    for (std::size_t before = 1; bit != before; found += output_of(ahead_))
      bit = ahead_.inflate(packed, before = bit, window_, cut);
    EXPECT_GT(bit / 8 + 2 * cut.piece_input, packed.size());
    EXPECT_TRUE(text_.starts_with(found));
    EXPECT_TRUE(found.ends_with(window_));
  }
}

TEST_F(InflateAhead, DropsAPieceThatOutgrowsItsRoom) {
  EXPECT_EQ(ahead_.inflate(deflate_at(1, text_), 0, window_, {3, 300'000, 300'000}), 0);
  EXPECT_FALSE(ahead_.has_output());
}

TEST_F(InflateAhead, IsNotMisledByTheBlocksOfAStoredStream) {
  const std::string packed = deflate_at(0, deflate_at(1, text_));
  ASSERT_TRUE(find_deflate_block(packed, cut.piece_input, cut.piece_input * 3 / 2));
  EXPECT_EQ(ahead_.inflate(packed, 0, window_, cut), 0);
  EXPECT_FALSE(ahead_.has_output());
}

}  // namespace
