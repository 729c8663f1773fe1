// Prints each page's rank and views. Pages with equally many share a rank.
#include "page_views.hpp"

#include "example.hpp"

int main(int argc, char** argv) {
  return run_example(argc, argv, 1, "LOG...", [](auto& ctx, auto& given) {
    const auto log = twinfold::lines(std::vector<twinfold::source>(given.begin(), given.end()));
    const auto counted = twinfold::run(count_views{}, log, ctx);
    std::size_t rank = 1;
    for (const auto [views, pages] : twinfold::run(rank_pages{}, counted, ctx)) {
      for (const twinfold::bytes page : pages)
        std::cout << rank << ' ' << views << ' ' << page << '\n';
      rank += pages.size();
    }
  });
}
