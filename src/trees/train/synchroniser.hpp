#pragma once
#include <memory>
#include <span>

#include "trees/train/backend.hpp"
#include "twinfold/cluster/communicator.hpp"

namespace twinfold::trees {

/// Turns what a rank has built from its own rows into what holds for all rows.
class synchroniser {
 public:
  virtual ~synchroniser() = default;

  /// Completes both histograms of each of the `pairs` that `built` has just been given.
  virtual void complete(histograms& built, std::size_t pairs) = 0;
  /// Replaces the splits that this rank has found in those with the best of all.
  virtual void agree(std::span<found_split> found) = 0;
};

/// For rows that are all in one process: it only subtracts.
std::unique_ptr<synchroniser> make_local_synchroniser();

/// For rows spread over ranks. Each rank owns some columns. One exchange for a batch gives it all
/// ranks' parts of those, for one node of each pair; it sums them, derives the sibling from the
/// global parent, and searches. That moves half the bytes of an all-reduce, and shares the search.
std::unique_ptr<synchroniser> make_distributed_synchroniser(communicator& ranks,
                                                            const bin_layout& layout);

}  // namespace twinfold::trees
