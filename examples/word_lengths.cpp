// How many words there are of each length: word_lengths FILE [gpu]
#include "word_lengths.hpp"

#include <iostream>

#include "twinfold/twinfold.hpp"

int main(int argc, char** argv) try {
  const twinfold::source file = argc > 1 ? argv[1] : "-";
  const bool on_gpu = argc > 2 && std::string_view(argv[2]) == "gpu";
  const twinfold::context ctx(
      {.device = on_gpu ? twinfold::device::gpu : twinfold::device::automatic});

  for (const auto [length, words] : twinfold::run(word_lengths{}, twinfold::words(file), ctx))
    std::cout << length << ' ' << words << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
