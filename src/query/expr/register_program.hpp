// A program in the form that one GPU thread runs for its row: steps in turn, on a few registers.
#pragma once
#include "query/expr/program.hpp"

namespace twinfold::expr {

/// A node whose values are a column of a query's batches.
struct computed_column {
  std::uint32_t place;
  node_id node;
  bool is_text;
};

struct register_step {
  static constexpr std::uint32_t registers = 32;
  static constexpr std::uint32_t no_column = ~std::uint32_t{0};

  /// Its operands are registers. The parameter of a print has the number of its buffer from bit 32.
  node operation = {};
  std::uint32_t target = 0;
  /// Where it is set, the step only stores `target` as that one of the computed columns.
  std::uint32_t column = no_column;
};

struct register_program {
  std::vector<register_step> steps;
  std::uint32_t prints = 0;
};

/// The columns are stored in their order. Nothing where they need the host, or more registers.
std::optional<register_program> allocate_registers(const program& nodes,
                                                   std::span<const computed_column> columns);

}  // namespace twinfold::expr
