#pragma once
#include <cstddef>
#include <cstdint>
#include <span>

namespace twinfold {

/// The processes that share a run. `twinfold/cluster/mpi.hpp` has one for MPI.
///
/// The two calls that move data are collective: all ranks make them in the same order, each from
/// the thread that called the library. They take any size, and throw `error` where they fail.
/// Other threads work meanwhile, so a long wait in either should leave the core to them.
class communicator {
 public:
  enum class operation { sum, min, max };

  virtual ~communicator() = default;

  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;
  /// The same among the ranks that share this one's cores and GPUs.
  virtual std::size_t rank_on_node() const = 0;
  virtual std::size_t size_on_node() const = 0;

  /// Replaces each value with the result over all ranks.
  virtual void reduce(std::span<std::int64_t> values, operation how) = 0;

  /// Sends `to[r]` to rank r and fills `from[r]` with what that one sent here, for every rank and
  /// this one too. Both ends must give a message the same size.
  virtual void exchange(std::span<const std::span<const std::byte>> to,
                        std::span<const std::span<std::byte>> from) = 0;

  /// How many ranks may run on the cores that this one may, with itself. They divide those cores.
  virtual std::size_t size_on_cores() const { return 1; }
};

}  // namespace twinfold
