#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "twinfold/io/source.hpp"

namespace twinfold {

/// `count` like layers in a row. Each figure is for one of them and one microbatch: times in any
/// one unit, and memory in bytes.
struct layer_kind {
  std::string name;
  int count = 1;
  double forward = 0;
  double backward_input = 0;
  double backward_weight = 0;
  /// Held from the forward to the input gradient.
  std::uint64_t activation = 0;
  /// Held from the input gradient to the weight gradient. Unset is `activation`.
  std::optional<std::uint64_t> kept = {};
  /// Held in place of `activation` where the layer is recomputed.
  std::uint64_t input = 0;
  /// Always held: parameters, gradients and optimiser state.
  std::uint64_t weights = 0;
  /// Needed only while one of its ops runs. A rank sets aside the largest of its layers'.
  std::uint64_t workspace = 0;

  friend bool operator==(const layer_kind&, const layer_kind&) = default;
};

/// Reads a table whose columns are the members of `layer_kind`, with sizes like "1.5G". It needs
/// the three times and `activation`. Throws input_error.
std::vector<layer_kind> read_layers(const source& file);

}  // namespace twinfold
