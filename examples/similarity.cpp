// Both files hold rows of 64 floats.
#include "similarity.hpp"

#include "example.hpp"

int main(int argc, char** argv) {
  return run_example(argc, argv, 2, "TOPICS DOCUMENTS", [](auto& ctx, auto& given) {
    const std::vector<embedding> topics = read_items<embedding>(given[0]);
    const auto documents = twinfold::items<embedding>(given[1]);
    std::cout.precision(9);
    for (const auto [topic, score] : twinfold::run(similarity{topics}, documents, ctx))
      std::cout << topic << ' ' << score << '\n';
  });
}
