// Gives each rank one stretch of the input, of about as many bytes as the others'.
//
// Whether a line end lies inside quotes may depend on all that is before it. Reading that first
// would double the reading, so a rank guesses where its first record starts, from the bytes just
// before. The rank before it finds out, by ending in the middle of a record. Only then, or when a
// bad row needs its line number, do the ranks walk their shares to settle the cuts.
#pragma once
#include <exception>
#include <vector>

#include "formats/input_plan.hpp"
#include "twinfold/cluster/communicator.hpp"

namespace twinfold::detail {

/// All ranks make all its calls, but for `share`.
class input_split {
 public:
  /// Throws usage_error where the ranks see different inputs.
  input_split(const input_plan& plan, communicator& ranks);

  input_share share() const { return {cuts_[ranks_.rank()], cuts_[ranks_.rank() + 1]}; }

  /// For after a run with each rank's own `failure`, if any. Returns false where a cut was wrong,
  /// and the run must be made again. Otherwise all throw the first failure, or return true.
  bool check(const std::exception_ptr& failure);

  /// Adds what reading the whole input found, from the logs of each rank's share.
  void add_logs_of_all(const source_logs& own, statistics& stats);

 private:
  void guess_cuts();
  /// Returns whether a cut has moved.
  bool settle_cuts();
  std::uint64_t true_line(std::size_t rank, std::uint64_t line) const;

  const input_plan& plan_;
  communicator& ranks_;
  std::vector<input_place> aims_;  // Where each rank's share should start, and then the end.
  std::vector<input_place> cuts_;  // The same, moved back to where a record starts.
  std::vector<std::uint64_t> lines_at_cuts_;  // As each rank counts at the end of its share.
};

}  // namespace twinfold::detail
