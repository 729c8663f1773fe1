#include "twinfold/core/bytes.hpp"

#include <gtest/gtest.h>

#include <random>

namespace {

TEST(Bytes, SearchAndCompareAsStringsDo) {
  std::mt19937 random(1);
  const auto text_of = [&](std::size_t size) {
    std::string text(size, ' ');
    for (char& byte : text) byte = std::string_view("a\0\xff", 3)[random() % 3];
    return text;
  };
  for (int i = 0; i < 20'000; ++i) {
    const std::string text = text_of(random() % 70);
    const std::string part = text_of(random() % 7);
    const twinfold::bytes view = text;
    ASSERT_EQ(view.contains(part), text.find(part) != std::string::npos);
    ASSERT_EQ(view.find('a', part.size()), std::min(text.find('a', part.size()), text.size()));
    ASSERT_EQ(view < part, text < part);
  }
}

}  // namespace
