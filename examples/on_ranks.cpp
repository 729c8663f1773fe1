// The views of each page in access.log, counted by MPI ranks. Each writes its stretch of the pages.
#include <fstream>

#include "page_views.hpp"
#include "twinfold/cluster/mpi.hpp"
#include "twinfold/mapreduce/run.hpp"

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  {
    const auto ranks = twinfold::mpi_communicator(MPI_COMM_WORLD);
    const twinfold::context ctx({.memory = 2'000'000'000, .ranks = ranks.get()});
    const auto views = twinfold::run(count_views{}, twinfold::lines("access.log"), ctx);

    std::ofstream part("views-" + std::to_string(ranks->rank()) + ".txt");
    for (const auto [page, count] : views) part << page << ' ' << count << '\n';
  }
  MPI_Finalize();
}
