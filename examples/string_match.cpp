// Prints like `grep -FHb`.
#include "string_match.hpp"

#include "example.hpp"

int main(int argc, char** argv) {
  return run_example(argc, argv, 2, "TEXT FILE...", [](auto& ctx, auto& given) {
    const std::vector<twinfold::source> files(given.begin() + 1, given.end());
    const auto found = twinfold::run(string_match{given[0]}, twinfold::lines(files), ctx);
    for (const auto [at, line] : found)
      std::cout << files[at.source()].name() << ':' << at.offset() << ':' << line << '\n';
  });
}
