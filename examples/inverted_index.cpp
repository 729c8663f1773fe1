#include "inverted_index.hpp"

#include "example.hpp"

int main(int argc, char** argv) {
  return run_example(argc, argv, 1, "FILE...", [](auto& ctx, auto& given) {
    const std::vector<twinfold::source> files(given.begin(), given.end());
    for (const auto [word, places] : twinfold::run(inverted_index{}, twinfold::words(files), ctx)) {
      std::cout << word;
      for (const twinfold::record_position at : places)
        std::cout << ' ' << files[at.source()].name() << ':' << at.offset();
      std::cout << '\n';
    }
  });
}
