#include "cluster/launch.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "twinfold/cluster/mpi.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

using namespace std::chrono_literals;

/// How long a rank that has failed waits to hear whether others have too.
constexpr auto patience = 2s;

class mpi_launch final : public launch {
 public:
  mpi_launch() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_dup(MPI_COMM_WORLD, &failures_);
    ranks_ = mpi_communicator(MPI_COMM_WORLD);
  }

  ~mpi_launch() override { finish(); }

  communicator& ranks() override { return *ranks_; }

  void fail(int status, const std::function<void()>& tell) override {
    const auto me = static_cast<int>(ranks_->rank());
    const auto count = static_cast<int>(ranks_->size());
    for (int other = 0; other < count; ++other) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Isend(nullptr, 0, MPI_BYTE, other, 0, failures_, &request);
      MPI_Request_free(&request);
    }

    int failed = 0;
    int lowest = me;
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (failed < count && std::chrono::steady_clock::now() < deadline) {
      int has_arrived = 0;
      MPI_Status note{};
      MPI_Iprobe(MPI_ANY_SOURCE, 0, failures_, &has_arrived, &note);
      if (has_arrived == 0) {
        std::this_thread::sleep_for(1ms);
        continue;
      }
      MPI_Recv(nullptr, 0, MPI_BYTE, note.MPI_SOURCE, 0, failures_, MPI_STATUS_IGNORE);
      lowest = std::min(lowest, note.MPI_SOURCE);
      ++failed;
    }

    if (lowest == me) tell();
    if (failed == count) {
      finish();
    } else {
      // The others may be inside a collective call, which only an abort ends.
      if (lowest != me) std::this_thread::sleep_for(2 * patience);
      MPI_Abort(MPI_COMM_WORLD, status);
    }
    std::_Exit(status);
  }

 private:
  void finish() {
    ranks_.reset();
    MPI_Comm_free(&failures_);
    MPI_Finalize();
  }

  MPI_Comm failures_ = MPI_COMM_NULL;
  std::unique_ptr<communicator> ranks_;
};

}  // namespace

std::unique_ptr<launch> join_launch(std::size_t tasks) {
  auto joined = std::make_unique<mpi_launch>();
  if (joined->ranks().size() != tasks)
    throw usage_error(
        fmt::format("{} tasks were launched, but MPI finds {}", tasks, joined->ranks().size()),
        "Use the launcher of this build's MPI (with Slurm, srun --mpi=pmix), or give --mpi off.");
  return joined;
}

}  // namespace twinfold::detail
