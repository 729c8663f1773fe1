#pragma once
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "twinfold/core/context.hpp"

namespace twinfold {

/// What one device did in one phase of a run. A count that does not apply is 0. With ranks, counts
/// are their sums and the time is the longest.
struct phase_statistics {
  /// "start", "map", "group", "merge", "reduce", "order" or "write". During those, "spill" counts
  /// the bytes written to temporary files, and "exchange" those sent to other ranks.
  std::string phase;
  twinfold::device device = device::cpu;
  double seconds = 0;  ///< Wall time; the two devices' phases overlap.
  std::uint64_t bytes = 0;
  std::uint64_t records = 0;
  std::uint64_t pairs = 0;
  std::uint64_t groups = 0;
};

struct statistics {
  std::vector<phase_statistics> phases;
  /// Rows that were skipped because they held nothing but delimiters.
  std::uint64_t bare_rows = 0;
  /// Rows that `table_options::skip_bad_rows` left out, and the place and cause of the first few.
  std::uint64_t bad_rows = 0;
  std::vector<std::string> first_bad_rows;
  /// What a person should hear of, such as a title that was skipped. The wording may change.
  std::vector<std::string> warnings;
  /// A line for each source, on how it was read. The wording may change.
  std::vector<std::string> detected;
  /// Why the CPU took over from a GPU, or `device::automatic` left one out; empty otherwise.
  std::string gpu_problem;

  /// All zeros where the device took no part in the phase.
  phase_statistics of(std::string_view phase, device where) const {
    for (const phase_statistics& found : phases)
      if (found.phase == phase && found.device == where) return found;
    return {.phase = std::string(phase), .device = where};
  }
};

}  // namespace twinfold
