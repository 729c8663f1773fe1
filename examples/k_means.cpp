// An iterative job. The file holds rows of 8 floats, and its first rows are the first centres.
#include "k_means.hpp"

#include "example.hpp"

int main(int argc, char** argv) {
  return run_example(argc, argv, 3, "POINTS CENTRES ROUNDS", [](auto& ctx, auto& given) {
    const twinfold::resident points(twinfold::items<point>(given[0]));  // Uploaded once.
    std::vector<point> centres = read_items<point>(given[0], std::stoul(given[1]));
    for (int round = 0; round < std::stoi(given[2]); ++round)
      for (const auto [centre, total] : twinfold::run(nearest_centre{centres}, points, ctx))
        centres[centre] = nearest_centre::mean_of(total);

    std::cout.precision(9);
    for (const point& centre : centres)
      for (int i = 0; i < dimensions; ++i)
        std::cout << centre.at[i] << (i + 1 < dimensions ? ' ' : '\n');
  });
}
