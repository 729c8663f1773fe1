#include <sched.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "twinfold/cluster/mpi.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold {
namespace {

/// MPI counts in an int, so anything longer goes in pieces.
constexpr std::size_t longest_message = std::size_t{1} << 30;
/// MPI sends up to about this at once, and needs no asking to go on with it.
constexpr std::size_t longest_note = 4000;

void check(int status) {
  if (status == MPI_SUCCESS) return;
  std::string text(MPI_MAX_ERROR_STRING, '\0');
  int size = 0;
  MPI_Error_string(status, text.data(), &size);
  text.resize(static_cast<std::size_t>(size));
  throw error("MPI failed: " + text, "Check that all ranks are running and can reach each other.");
}

std::size_t ask(int (*question)(MPI_Comm, int*), MPI_Comm group) {
  int answer = 0;
  check(question(group, &answer));
  return static_cast<std::size_t>(answer);
}

template <class T>
void for_each_piece(std::span<T> items, auto&& visit) {
  constexpr std::size_t most = longest_message / sizeof(T);
  for (std::size_t at = 0; at < items.size(); at += most)
    visit(items.data() + at, static_cast<int>(std::min(most, items.size() - at)));
}

using namespace std::chrono_literals;

/// MPI's own wait spins, which would take a core from this rank's threads or from other ranks.
struct way_to_wait {
  std::chrono::microseconds before_napping;
  /// MPI moves a long message only while it is asked, so most of the time must go to that.
  bool naps_seldom = false;
};
constexpr way_to_wait for_notes{1000us};
constexpr way_to_wait for_data{1000us, true};
constexpr way_to_wait for_receivers{50us};

void wait_for_all(std::span<MPI_Request> requests, way_to_wait way) {
  constexpr auto nap = 100us;
  for (const auto start = std::chrono::steady_clock::now();;) {
    int is_done = 0;
    check(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &is_done,
                      MPI_STATUSES_IGNORE));
    if (is_done != 0) return;
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > way.before_napping && (!way.naps_seldom || waited % (2 * nap) < nap / 4))
      std::this_thread::sleep_for(nap);
    else
      std::this_thread::yield();
  }
}

way_to_wait way_to_receive(std::size_t bytes) {
  return bytes <= longest_note ? for_notes : for_data;
}

/// The ranks of `node` whose affinity masks overlap this one's.
std::size_t count_on_same_cores(MPI_Comm node) {
  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> masks(ask(MPI_Comm_size, node));
  check(MPI_Allgather(&own, sizeof own, MPI_BYTE, masks.data(), sizeof own, MPI_BYTE, node));
  const auto overlapping = std::ranges::count_if(masks, [&](cpu_set_t& mask) {
    CPU_AND(&mask, &mask, &own);
    return CPU_COUNT(&mask) != 0;
  });
  return std::max<std::size_t>(overlapping, 1);
}

class mpi_ranks final : public communicator {
 public:
  explicit mpi_ranks(MPI_Comm group) {
    check(MPI_Comm_dup(group, &group_));
    check(MPI_Comm_set_errhandler(group_, MPI_ERRORS_RETURN));
    check(MPI_Comm_split_type(group_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node_));
    on_same_cores_ = count_on_same_cores(node_);
    requests_.reserve(2 * ask(MPI_Comm_size, group_));
  }
  mpi_ranks(const mpi_ranks&) = delete;
  mpi_ranks& operator=(const mpi_ranks&) = delete;

  ~mpi_ranks() override {
    MPI_Comm_free(&node_);
    MPI_Comm_free(&group_);
  }

  std::size_t rank() const override { return ask(MPI_Comm_rank, group_); }
  std::size_t size() const override { return ask(MPI_Comm_size, group_); }
  std::size_t rank_on_node() const override { return ask(MPI_Comm_rank, node_); }
  std::size_t size_on_node() const override { return ask(MPI_Comm_size, node_); }
  std::size_t size_on_cores() const override { return on_same_cores_; }

  void reduce(std::span<std::int64_t> values, operation how) override {
    MPI_Op op = how == operation::sum ? MPI_SUM : how == operation::min ? MPI_MIN : MPI_MAX;
    for_each_piece(values, [&](std::int64_t* piece, int count) {
      MPI_Request request = MPI_REQUEST_NULL;
      check(MPI_Iallreduce(MPI_IN_PLACE, piece, count, MPI_INT64_T, op, group_, &request));
      wait_for_all({&request, 1}, way_to_receive(values.size_bytes()));
    });
  }

  void exchange(std::span<const std::span<const std::byte>> to,
                std::span<const std::span<std::byte>> from) override {
    const std::size_t me = rank();
    requests_.clear();
    // Each rank starts with its neighbour, so that they do not all turn to rank 0 first.
    for (std::size_t step = 1; step < to.size(); ++step) {
      const std::size_t source = (me + to.size() - step) % to.size();
      const std::size_t target = (me + step) % to.size();
      for_each_piece(from[source], [&](std::byte* piece, int count) {
        check(MPI_Irecv(piece, count, MPI_BYTE, static_cast<int>(source), 0, group_,
                        &requests_.emplace_back()));
      });
      for_each_piece(to[target], [&](const std::byte* piece, int count) {
        check(MPI_Isend(piece, count, MPI_BYTE, static_cast<int>(target), 0, group_,
                        &requests_.emplace_back()));
      });
    }
    std::ranges::copy(to[me], from[me].begin());
    const std::size_t longest = std::ranges::max(from, {}, std::ranges::size).size();
    wait_for_all(requests_, longest == 0 ? for_receivers : way_to_receive(longest));
  }

 private:
  MPI_Comm group_ = MPI_COMM_NULL;
  MPI_Comm node_ = MPI_COMM_NULL;
  std::size_t on_same_cores_ = 1;
  std::vector<MPI_Request> requests_;  // Kept, since an exchange must not fail on one rank alone.
};

}  // namespace

std::unique_ptr<communicator> mpi_communicator(MPI_Comm group) {
  return std::make_unique<mpi_ranks>(group);
}

}  // namespace twinfold
