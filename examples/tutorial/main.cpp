#include <iostream>

#include "longest_gap.hpp"
#include "twinfold/mapreduce/run.hpp"

int main(int argc, char** argv) try {
  const bool on_gpu = argc > 1 && std::string_view(argv[1]) == "gpu";
  const twinfold::context ctx({.device = on_gpu ? twinfold::device::gpu : twinfold::device::cpu});

  const auto table = twinfold::rows("visits.csv");
  const auto visits = table.select(table.find_columns("user"), table.find_columns("time"));
  for (const auto [user, gap] : twinfold::run(longest_gap{}, visits, ctx))
    std::cout << user << ' ' << gap << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
