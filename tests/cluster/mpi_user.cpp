// A program that brings its own MPI, for tests/cli/test_ranks.py to launch on three ranks or more.
#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <vector>

#include "support/jobs.hpp"
#include "twinfold/cluster/mpi.hpp"
#include "twinfold/twinfold.hpp"

namespace {

/// Rank 1 sends rank 0 more bytes than an int counts.
void send_long_message(twinfold::communicator& ranks) {
  constexpr std::size_t count = (std::size_t{1} << 28) + 1000;
  std::vector<std::uint64_t> numbers(ranks.rank() < 2 ? count : 0);
  std::vector<std::span<const std::byte>> to(ranks.size());
  std::vector<std::span<std::byte>> from(ranks.size());
  if (ranks.rank() == 0) from[1] = as_writable_bytes(std::span(numbers));
  if (ranks.rank() == 1) {
    std::ranges::generate(numbers, [next = std::uint64_t{0}]() mutable { return next++; });
    to[0] = as_bytes(std::span(numbers));
  }
  ranks.exchange(to, from);
  if (ranks.rank() != 0) return;
  std::size_t right = 0;
  for (std::size_t i = 0; i < count; ++i) right += numbers[i] == i ? 1 : 0;
  std::printf("%zu numbers arrived\n", right);
}

void print_sums(twinfold::communicator* ranks, const char* label) {
  const std::vector<std::int64_t> items{1, 2, 3, 4, 5, 6, 7};
  const twinfold::context ctx({.device = twinfold::device::cpu, .ranks = ranks});
  for (const auto [key, sum] :
       twinfold::run(test::by_remainder{{}, 2}, twinfold::items(items), ctx))
    std::printf("%s %d %ld\n", label, key, sum);
}

/// Holds the first two ranks to core 0, and the others to core 1.
void bind_to_cores() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  cpu_set_t mask{};
  CPU_SET(rank < 2 ? 0 : 1, &mask);
  sched_setaffinity(0, sizeof mask, &mask);
}

}  // namespace

int main() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  bind_to_cores();
  {
    const auto ranks = twinfold::mpi_communicator(MPI_COMM_WORLD);
    std::printf("%zu on its cores\n", ranks->size_on_cores());
    send_long_message(*ranks);
    print_sums(ranks.get(), "shared");
    if (ranks->rank() == 2) print_sums(nullptr, "alone");
  }
  MPI_Finalize();
}
